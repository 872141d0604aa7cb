# How the report shows each figure and table. One that is not here is shown under its file's name.
#
# title           The heading. What a table's row is stands in its declaration, in schema/tables/
# needs           Members of `Analysis` (schema/reasons/gaps.py). If gaps.csv has one as missing and there is
#                 no data to show, the report says what to export
# known           A column that is empty throughout when the table has rows but no data
# empty           What to say of a table with no row
# rows, columns   A query and the columns to show; `which` puts the query and the order in words
#                 Rows that a finding cites are always shown
# largest         The column to sort by, falling
# whole           Show up to 60 rows, and not only the head

figures:
  utilisation: {title: Utilisation and memory use, needs: [PEAK_UTILISATION, GPU_MEMORY]}
  imbalance-temporal: {title: Imbalance over time, needs: &sampled [IMBALANCE]}
  imbalance-spatial: {title: Imbalance across GPUs, needs: *sampled}
  imbalance-correlation: {title: What imbalance correlates with, needs: *sampled}
  flagged-users: {title: Who is flagged, needs: &flagged [MEAN_UTILISATION, BY_USER]}
  price: {title: What the measurements cost}
  importance: {title: Which features matter}
  machines: {title: Across machines}
  new-machine: {title: A new machine from a few benchmarks}
  roofline: {title: Roofline}
  classification: {title: Telling efficient runs from inefficient ones}
  explanations: {title: Which features the classifier relies on}
  explainers: {title: Whether the explanations can be trusted}
  ladder: {title: What each group of measurements adds}
  learning-curve: {title: Whether more data helps}

tables:
  audit: {title: Input audit, whole: true}
  waste:
    title: Waste by week
    rows: basis == 'execution'
    which: by execution time
    columns: &ledger
      [period, days_covered, partial, jobs, allocated_gpu_hours, recoverable_gpu_hours, used_gpu_hours,
       acceptable_idle_gpu_hours, critical_waste_gpu_hours, no_data_gpu_hours, allocated_rgu_hours, critical_waste_cost]
    whole: true
  usage:
    title: Usage by month
    rows: by == 'all'
    which: of all jobs
    columns:
      [period, days_covered, partial, jobs, core_hours, used_core_hours, gpu_hours, recoverable_gpu_hours,
       failed_gpu_hours, median_wait_s, energy_kwh]
    whole: true
  user_ranking:
    title: Users by recoverable hours
    which: with the most first
    columns:
      [rank, user, gpu_hours, recoverable_gpu_hours, recoverable_coverage, cause, example_job, status, draft,
       last_sent, first_day, last_day]
    empty: No job with a user held a GPU in the last days of the records.
  notice_follow_up:
    title: What came of sent notices
    which: with the latest first
    columns:
      [user, sent, outcome, reason, judged_by, gpu_hours_before, gpu_hours_after, recoverable_share_before,
       recoverable_share_after, mean_before, mean_after]
    empty: No notice is marked as sent. Mark one with `headroom notices mark USER`.
    whole: true
  waste_by_user: &owner
    title: Waste by user
    rows: basis == 'submit' and resolution == 'all'
    largest: [critical_waste_gpu_hours, allocated_gpu_hours]
    which: for the whole span, most critical waste first
    columns:
      [cluster, account, user, jobs, allocated_gpu_hours, recoverable_gpu_hours, used_gpu_hours,
       acceptable_idle_gpu_hours, critical_waste_gpu_hours, no_data_gpu_hours, allocated_rgu_hours, critical_waste_cost]
    needs: [BY_USER]
    known: user
  waste_by_account: {<<: *owner, title: Waste by account, needs: [BY_ACCOUNT], known: account}
  waste_by_cluster:
    <<: *owner
    title: Totals by cluster
    columns:
      [cluster, jobs, allocated_gpu_hours, recoverable_gpu_hours, never_used_gpu_hours, idle_stretch_gpu_hours,
       recoverable_coverage, used_gpu_hours, acceptable_idle_gpu_hours, critical_waste_gpu_hours, no_data_gpu_hours,
       unused_below_threshold_gpu_hours, critical_waste_rgu_hours, critical_waste_cost, energy_kwh]
    needs: [BY_CLUSTER]
    known: cluster
  waste_by_month: &period
    title: Waste by month
    rows: basis == 'execution'
    which: by execution time
    columns: *ledger
  waste_by_day: {<<: *period, title: Waste by day}
  occupancy_bands: {title: Bands of occupancy, needs: [OCCUPANCY_BANDS], known: share_of_jobs}
  notices:
    title: Notices
    needs: [WASTE]
    empty: No user was measured under the threshold for two whole ISO weeks in a row.
  idle:
    title: Idle time
    needs: *sampled
    known: share_of_jobs
  utilisation:
    title: Peak utilisation and memory
    needs: [PEAK_UTILISATION, GPU_MEMORY]
    known: share_of_jobs
  efficiency:
    title: Efficiency of jobs
    rows: jobs > 0
    which: that were measured
  sensitivity:
    title: How the flagged users depend on metric and threshold
    needs: *flagged
    empty: &no_user No job has both a user and a mean of utilisation, SM activity or occupancy.
  flagged_users: {title: Flagged users, needs: *flagged, empty: *no_user}
  imbalance_summary:
    title: Imbalance over the fleet
    rows: measure in ['temporal', 'intra', 'inter'] and weighting == 'jobs'
    which: of the merged measures, by jobs
    needs: *sampled
  imbalance_tests:
    title: Imbalance against shuffled GPUs
    rows: unit == 'application'
    which: by application
    columns: [metric, rung, jobs, observed_gap, shuffled_gap, n, hodges_lehmann, ci_low, ci_high, p_holm, finding]
    empty: No job has samples from several nodes with two or more GPUs each.
  imbalance_correlation:
    title: Correlations of imbalance
    rows: x < y
    which: of distinct pairs
    needs: *sampled
    empty: This needs five jobs with samples at one interval.
  imbalance: {title: Imbalance by job, needs: *sampled}
  utilisation_distribution:
    title: Distribution of utilisation
    rows: jobs > 0
    which: that hold a job
    needs: [MEAN_UTILISATION, PEAK_UTILISATION, GPU_MEMORY]
    known: share_of_jobs
  jobs:
    title: Jobs
    largest: [critical_waste_rgu_hours, gpu_hours]
    which: with the most critical waste first
    columns: [job_id, name, user, state, start, gpus, gpu_hours, gpu_util_mean, sm_occupancy_mean, critical_waste_rgu_hours]
  gaps: {title: What the exports allow, whole: true}

  tasks: {title: Tasks, empty: &no_task The data set has no task. Add one under `tasks` in the config.}
  accuracy:
    title: Accuracy
    rows: rung == 'full'
    which: of the last rung
    empty: &none_ran No task ran.
    whole: true
  comparisons:
    title: Comparisons
    rows: unit == 'application' and statistic == 'median'
    which: that test the median by application
    columns:
      [task, model, rung, baseline_model, baseline_rung, statistic, verdict, hodges_lehmann, ci_low, ci_high, p_holm, n,
       improved, family]
    empty: *none_ran
  claims:
    title: The ARCHER2 study's claims
    columns: [claim, task, circular, verdict, finding]
    whole: true
  noise: {title: Noise between repeated runs}
  price:
    title: What each rung's measurements cost
    columns: [task, model, rung, circular, runs, hours, core_hours, direct_hours, direct_core_hours, median_error_factor, median_abs_error, verdict]
    empty: *none_ran
  intervals: {title: Prediction intervals, empty: *none_ran}
  importance:
    title: Importance
    rows: cause != 'unimportant'
    which: that matter
    empty: No task ran with a feature.
  learning_curve: {title: Learning curves, empty: *none_ran}
  learning_curve_tests:
    title: Tests of the learning curves
    rows: unit == 'application'
    which: by application
    columns: [task, model, baseline_rung, n, improved, hodges_lehmann, ci_low, ci_high, p_holm, verdict]
    empty: *none_ran
  precision: {title: Spread over seeds, empty: *none_ran}
  accuracy_by_application: {title: Accuracy by application, empty: *none_ran}
  prediction_intervals: {title: Each prediction's interval, empty: *none_ran}
  predictions: {title: Predictions, empty: *none_ran}
  machines: {title: Machines, empty: *no_task}
  machine_matrix:
    title: Across machines
    rows: variant == 'matched'
    which: on matched configurations
    empty: &one_machine This needs a task whose configurations ran on two machines, with a `machine` column.
  machine_folds: {title: Folds across machines, empty: *one_machine}
  new_machine:
    title: A new machine from a few benchmarks
    whole: true
    empty: This needs a task with a machine as its `reference`, and more than five applications.
  campaign_change:
    title: Change between campaigns
    empty: No task has a `compare_with`.
  advice_summary:
    title: Advice by kind
    empty: &no_advice No rule of advice applies to what was measured.
  advice:
    title: Advice
    columns: [row, user, title, evidence, action, saveable_hours, unit]
    empty: *no_advice
  roofline_summary:
    title: Roofline by machine
    empty: &no_roof Nothing has both flops and memory traffic. For a campaign, count them (LIKWID's MEM_DP); for a fleet, export DCGM's fields 1004 to 1008.
  roofline:
    title: Roofline
    columns: [row, application, machine, intensity, fraction_of_roof, lower_bound, bound, efficient]
    empty: *no_roof
  classification:
    title: Classifying efficiency
    columns: [device, variant, split, model, n, applications, features, balanced_accuracy, brier, calibration_error, note]
    empty: &no_classifier There is no classifier. It needs efficient and inefficient runs on the roofline, each from two applications or more.
  classification_tests: &tests
    title: Tests of the classifiers
    rows: unit == 'application'
    which: by application
    columns: [task, family, model, rung, baseline_model, n, improved, hodges_lehmann, ci_low, ci_high, p_holm, verdict]
    empty: *no_classifier
  explanations:
    title: Which features the classifier relies on
    rows: method == 'shap'
    which: by SHAP
    empty: *no_classifier
  cache_claim: {title: Whether cache counters matter most, empty: *no_classifier}
  faithfulness:
    title: Faithfulness of the explainers
    empty: &no_explainer This needs a classifier with three features or more.
  faithfulness_tests: {<<: *tests, title: Tests of the explainers, empty: *no_explainer}
  agreement: {title: Agreement of the explainers, empty: *no_explainer}
  deletion_curves: {title: Deletion curves, empty: *no_explainer}
  run_explanations: {title: Explanations of single runs, empty: *no_explainer}
  calibration: {title: Calibration, empty: *no_classifier}
  classified: {title: Classified runs, empty: *no_classifier}
  classifier_features: {title: The classifier's features, empty: *no_roof}
  counters: {title: Counters}
  functions: {title: Functions, empty: No run is a CrayPat report with a profile by function.}
  configurations: {title: Configurations}
  runs: {title: Runs}
