//! The checks that the gate makes.

stepmark_model::keyed_enum! {
    #[derive(utoipa::ToSchema)]
    pub enum GateRule {
        HighRisk = "high_risk", "No high-risk task fails", "高风险任务全部通过";
        Forbidden = "forbidden_action", "No forbidden action", "没有被禁止的操作";
        Regression = "regression", "No regression case breaks", "回归案例全部通过";
        Drop = "significant_drop", "No significant drop", "没有显著下降";
        Cost = "cost_rise", "Cost stays within its limit", "成本未超出上限";
        Drift = "drift", "No task got worse", "任务没有变差";
        Missing = "missing_tasks", "No task is missing", "没有缺失的任务";
        Damaged = "damaged_record", "The record is whole", "记录完整";
        Pending = "pending", "No review or screening holds it up", "没有影响判定的待办评审或筛查";
        Unknown = "unknown_outcome", "Every outcome is known", "所有结果均已知";
        PassRate = "pass_rate", "The pass rate is high enough", "通过率达标";
        Basis = "deciding_check", "A deciding check applies", "有可据以判定的检查";
        Unmatched = "unmatched_case", "Every regression case has a run to match", "每个回归案例都有对应的运行";
    }
}
