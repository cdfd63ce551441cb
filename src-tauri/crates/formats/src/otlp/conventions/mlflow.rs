//! MLflow Tracing.

use super::{Fact::*, Row};

pub const ROWS: &[Row] = &[
    (Kind, 1, &["mlflow.spanType"]),
    (Provider, 2, &["mlflow.llm.provider"]),
    (User, 1, &["mlflow.trace.user"]),
    (Conversation, 1, &["mlflow.trace.session"]),
    (Metadata, 1, &["mlflow.traceTag"]),
    (Model, 2, &["mlflow.llm.model"]),
    (UsageObject, 1, &["mlflow.chat.tokenUsage"]),
    (CostObject, 2, &["mlflow.llm.cost"]),
    (Input, 1, &["mlflow.spanInputs"]),
    (Output, 1, &["mlflow.spanOutputs"]),
    (AlwaysJson, 1, &["mlflow."]),
];
