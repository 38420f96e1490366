//! Who is acting, and what that allows.

use stepmark_model::{Error, Keyed, Lang, Result, Role, User, UserId, phrase};

#[derive(Clone, Debug)]
pub enum Actor {
    SignedOut,
    Person(User),
    /// An API token that may only send traces.
    TraceSender(User),
    /// The command line. Whoever can open the database may do anything.
    Operator,
}

impl Actor {
    pub fn has(&self, role: Role) -> bool {
        self.require(role).is_ok()
    }

    pub fn require(&self, role: Role) -> Result<()> {
        match self {
            Actor::SignedOut => Err(Error::signed_out()),
            Actor::TraceSender(_) => {
                Err(Error::forbidden(phrase!("This token can only send traces.", "此令牌只能发送轨迹。")))
            }
            Actor::Person(user) => check_role(user, role),
            Actor::Operator => Ok(()),
        }
    }

    /// Leads import, by any means.
    pub fn require_importer(&self) -> Result<()> {
        match self {
            Actor::TraceSender(user) => check_role(user, Role::Lead),
            _ => self.require(Role::Lead),
        }
    }

    /// The signed-in person, for acts that belong to someone, such as grading.
    pub fn person(&self) -> Result<&User> {
        self.require(Role::Reviewer)?;
        match self {
            Actor::Person(user) => Ok(user),
            _ => Err(Error::signed_out()),
        }
    }

    pub(crate) fn id(&self) -> Option<UserId> {
        match self {
            Actor::Person(user) | Actor::TraceSender(user) => Some(user.id),
            Actor::SignedOut | Actor::Operator => None,
        }
    }

    /// The name for the audit log.
    pub(crate) fn name(&self) -> &str {
        match self {
            Actor::Person(user) | Actor::TraceSender(user) => &user.name,
            Actor::SignedOut => "(signed out)",
            Actor::Operator => "(command line)",
        }
    }
}

fn check_role(user: &User, role: Role) -> Result<()> {
    if user.role >= role {
        return Ok(());
    }
    Err(Error::forbidden(phrase!(
        "This needs the {en} role. An admin can change yours.",
        "此操作需要“{zh}”角色。管理员可以更改你的角色。",
        en = role.key(),
        zh = role.name(Lang::Zh),
    )))
}
