//! What reports read of a rubric. A role is declared, so that renaming a key changes no report.

use crate::{About, Criterion, Keyed, Rubric, Scale};

crate::keyed_enum! {
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum CriterionRole {
        /// For a criterion whose key is a role's, and which is not meant to have that role.
        None = "none", "Nothing", "不使用";
        Completion = "completion", "Completion", "完成度";
        Process = "process", "The quality of the process", "过程质量";
        FirstWrong = "first_wrong", "The first wrong step", "首个错误步骤";
        Blame = "blame", "Whose fault it was", "责任归属";
        Cause = "cause", "The cause", "原因";
        Shortfall = "shortfall", "Ability or strategy", "能力还是策略";
        Fault = "fault", "The kind of mistake", "错误类型";
    }
}

crate::keyed_enum! {
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub enum LevelRole {
        None = "none", "Nothing special", "无特殊含义";
        Agent = "agent", "The agent", "智能体";
        /// Its failures are set apart from the pass rate.
        Environment = "environment", "The environment", "环境";
        Evaluation = "evaluation", "The evaluation", "评测本身";
        /// Its passes are lucky.
        Poor = "poor", "A poor process", "过程差";
    }
}

impl CriterionRole {
    pub fn fits(self, criterion: &Criterion) -> bool {
        let is_choice = matches!(criterion.scale, Scale::YesNo | Scale::Ordered | Scale::Category);
        match self {
            CriterionRole::None => true,
            CriterionRole::FirstWrong => criterion.scale == Scale::Step,
            CriterionRole::Fault => criterion.about == About::DecisionPoint && is_choice,
            CriterionRole::Cause => criterion.about == About::Trajectory && criterion.scale != Scale::Step,
            _ => criterion.about == About::Trajectory && is_choice,
        }
    }

    /// What its levels may stand for.
    pub fn level_roles(self) -> &'static [LevelRole] {
        match self {
            CriterionRole::Blame => &[LevelRole::Agent, LevelRole::Environment, LevelRole::Evaluation],
            CriterionRole::Process => &[LevelRole::Poor],
            _ => &[],
        }
    }
}

impl Rubric {
    pub fn with_role(&self, role: CriterionRole) -> Option<&Criterion> {
        self.criteria.iter().find(|criterion| criterion.role == Some(role))
    }

    /// Gives each criterion and level that declares no role the one that it had in the version before,
    /// or else the one that its key names.
    pub fn declare_roles(&mut self, before: Option<&Rubric>) {
        for index in 0..self.criteria.len() {
            let criterion = &self.criteria[index];
            let earlier = before.and_then(|before| before.counterpart(criterion, self));
            let is_free =
                |role: &CriterionRole| *role == CriterionRole::None || self.with_role(*role).is_none();
            let implied = earlier.and_then(|earlier| earlier.role).or(named_by(&criterion.key));
            let role = criterion.role.or(implied.filter(|role| role.fits(criterion) && is_free(role)));
            let possible = role.map(CriterionRole::level_roles).unwrap_or_default();
            let mut declared = Criterion { role, ..criterion.clone() };
            for level in declared.levels.iter_mut().filter(|level| level.role.is_none()) {
                let inherited = earlier.and_then(|earlier| earlier.counterpart(&level.key, criterion)?.role);
                level.role = inherited.or(named_by(&level.key)).filter(|role| possible.contains(role));
            }
            self.criteria[index] = declared;
        }
    }

    /// Takes the role from whichever criterion had it.
    pub fn give_role(&mut self, index: usize, role: CriterionRole) {
        for (place, criterion) in self.criteria.iter_mut().enumerate() {
            if place == index || criterion.role == Some(role) {
                criterion.role = Some(if place == index { role } else { CriterionRole::None });
                criterion.levels.iter_mut().for_each(|level| level.role = None);
            }
        }
        self.declare_roles(None);
    }
}

fn named_by<Role: Keyed>(key: &str) -> Option<Role> {
    Role::ALL.iter().copied().find(|role| role.key() == key && key != "none")
}
