//! Who is acting, and what that allows.

use stepmark_model::{Error, Keyed, Lang, Result, Role, TokenLimits, TokenScope, User, UserId, phrase};

#[derive(Clone, Debug)]
pub enum Actor {
    SignedOut,
    Person(User),
    /// Someone's API token.
    Token(User, TokenLimits),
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
            Actor::Token(_, limits) if limits.scope == TokenScope::TracesOnly => {
                Err(Error::forbidden(phrase!("This token can only send traces.", "此令牌只能发送轨迹。")))
            }
            // An admin's pages name every run, and let them make a wider way in.
            Actor::Token(..) if role == Role::Admin && self.run_limits().is_some() => {
                Err(Error::forbidden(phrase!(
                    "A token that is limited to runs cannot act as an admin.",
                    "限定了运行的令牌不能以管理员身份操作。"
                )))
            }
            Actor::Person(user) | Actor::Token(user, _) => check_role(user, role),
            Actor::Operator => Ok(()),
        }
    }

    /// For any request that is not a plain read.
    pub fn require_writer(&self) -> Result<()> {
        if self.token_limits().is_some_and(|limits| limits.scope == TokenScope::ReadOnly) {
            return Err(Error::forbidden(phrase!("This token can only read.", "此令牌只能读取。")));
        }
        Ok(())
    }

    /// Leads import, by any means.
    pub fn require_importer(&self) -> Result<()> {
        self.require_writer()?;
        match self {
            Actor::Token(user, _) => check_role(user, Role::Lead),
            _ => self.require(Role::Lead),
        }
    }

    /// The signed-in person, for acts that belong to someone, such as grading. They may be a guest.
    pub fn person(&self) -> Result<&User> {
        self.require(Role::Guest)?;
        self.user().ok_or_else(Error::signed_out)
    }

    /// Likewise, for what no guest may do.
    pub fn member(&self) -> Result<&User> {
        self.require(Role::Reviewer)?;
        self.person()
    }

    pub fn is_guest(&self) -> bool {
        self.user().is_some_and(|user| user.role == Role::Guest)
    }

    pub(crate) fn user(&self) -> Option<&User> {
        match self {
            Actor::Person(user) | Actor::Token(user, _) => Some(user),
            Actor::SignedOut | Actor::Operator => None,
        }
    }

    pub(crate) fn token_limits(&self) -> Option<&TokenLimits> {
        match self {
            Actor::Token(_, limits) => Some(limits),
            _ => None,
        }
    }

    /// Those of a token that is limited to runs.
    pub(crate) fn run_limits(&self) -> Option<&TokenLimits> {
        self.token_limits().filter(|limits| !limits.runs.is_empty())
    }

    pub(crate) fn id(&self) -> Option<UserId> {
        self.user().map(|user| user.id)
    }

    /// The name for the audit log.
    pub(crate) fn name(&self) -> &str {
        match self {
            Actor::Person(user) | Actor::Token(user, _) => &user.name,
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
