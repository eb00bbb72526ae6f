//! What a report may tell of its surroundings and of earlier runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Extra;
use super::schema::object;

object! {
    /// Where tests ran.
    Environment {} optional {
        /// A title for the report.
        report_name: String,
        /// The product under test.
        app_name: String,
        /// Its version.
        app_version: String,
        /// What names the build.
        build_id: String,
        /// The build's title.
        build_name: String,
        /// The build's number.
        build_number: i64,
        /// The build's page.
        build_url: String,
        /// The repository.
        repository_name: String,
        /// Its address.
        repository_url: String,
        /// The revision.
        commit: String,
        /// The branch.
        branch_name: String,
        /// The operating system.
        os_platform: String,
        /// Its release.
        os_release: String,
        /// Its version.
        os_version: String,
        /// The deployment, such as `staging`.
        test_environment: String,
        /// The part of a divided run.
        #[schemars(length(min = 1))]
        shard_id: String,
        /// Whether the surroundings were sound.
        healthy: bool,
        /// What CTRF does not define.
        extra: Extra,
    }
}

object! {
    /// Trends of whole runs.
    RunInsights {} optional {
        /// The share that passed.
        pass_rate: MetricDelta,
        /// The share that failed.
        fail_rate: MetricDelta,
        /// The share that was flaky.
        flaky_rate: MetricDelta,
        /// The mean time of a test.
        average_test_duration: MetricDelta,
        /// The mean time of a run.
        average_run_duration: MetricDelta,
        /// The 95th percentile of that time.
        p95_run_duration: MetricDelta,
        /// The number of runs behind these figures.
        runs_analyzed: i64,
        /// What CTRF does not define.
        extra: Extra,
    }
}

object! {
    /// Trends of one test.
    TestInsights {} optional {
        /// The share that passed.
        pass_rate: MetricDelta,
        /// The share that failed.
        fail_rate: MetricDelta,
        /// The share that was flaky.
        flaky_rate: MetricDelta,
        /// The mean time of a test.
        average_test_duration: MetricDelta,
        /// The 95th percentile of that time.
        p95_test_duration: MetricDelta,
        /// The number of runs behind these figures.
        executed_in_runs: i64,
        /// What CTRF does not define.
        extra: Extra,
    }
}

object! {
    /// A figure beside its earlier value.
    MetricDelta {} optional {
        /// Now.
        current: f64,
        /// Then.
        baseline: f64,
        /// The difference.
        change: f64,
    }
}

object! {
    /// The report that trends compare with.
    Baseline {
        /// Its UUID.
        #[schemars(extend("format" = "uuid"))]
        report_id: String,
    } optional {
        /// When it was made.
        #[schemars(extend("format" = "date-time"))]
        timestamp: String,
        /// Where it came from.
        source: String,
        /// Its build's number.
        build_number: i64,
        /// Its build's title.
        build_name: String,
        /// Its build's page.
        #[schemars(extend("format" = "uri"))]
        build_url: String,
        /// Its revision.
        commit: String,
        /// What CTRF does not define.
        extra: Extra,
    }
}
