//! `user` and `token`.

use anyhow::Result;
use clap::Subcommand;
use serde_json::json;
use stepmark_model::{Role, TokenLimits, TokenScope, User};
use stepmark_service::{Actor, Service, token_expiry};

use super::restrictions::group_ids;
use super::{Settings, keyed};

#[derive(Subcommand)]
pub enum UserCommand {
    /// Add an account. Without a password, prints a link with which its owner chooses one
    Add {
        name: String,
        #[arg(long, ignore_case = true, value_parser = keyed::<Role>())]
        role: Role,
        /// Read the password from the first line of stdin
        #[arg(long)]
        password_stdin: bool,
    },
    /// End someone's password or single sign-on, and their sign-ins. Without a new password, prints a link with which they choose one
    ResetPassword {
        name: String,
        /// Read the new password from the first line of stdin
        #[arg(long)]
        password_stdin: bool,
    },
    /// Link an account to someone at the single sign-on provider. Its password ends
    Link {
        name: String,
        /// Their ID at the provider, which they are shown when they are turned away
        #[arg(long, value_name = "ID")]
        subject: String,
    },
}

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Print a new API token
    Create {
        /// Whom the token acts as
        #[arg(long, value_name = "NAME")]
        user: String,
        /// What the token is for
        #[arg(long, default_value = "command line")]
        name: String,
        /// Let it send traces and do nothing else
        #[arg(long)]
        traces_only: bool,
        /// Let it read and change nothing
        #[arg(long, conflicts_with = "traces_only")]
        read_only: bool,
        /// Let it expire after so many days
        #[arg(long, value_name = "DAYS")]
        expires_in_days: Option<u32>,
        /// Limit it to the runs of this name, in which * stands for any text. May be repeated
        #[arg(long = "run", value_name = "PATTERN")]
        runs: Vec<String>,
        /// Restrict the runs that it sends to, to this group. May be repeated
        #[arg(long, value_name = "GROUP")]
        restrict_to: Vec<String>,
    },
}

fn read_password() -> Result<String> {
    Ok(std::io::stdin().lines().next().transpose()?.unwrap_or_default())
}

impl UserCommand {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let actor = &Actor::Operator;
        let (User { id, name, role, .. }, has_password) = match self {
            UserCommand::Add { name, role, password_stdin } => {
                let password = password_stdin.then(read_password).transpose()?;
                (service.add_user(actor, &name, role, password.as_deref()).await?, password_stdin)
            }
            UserCommand::ResetPassword { name, password_stdin } => {
                let user = service.user_named(actor, &name).await?;
                if password_stdin {
                    service.set_password(actor, user.id, &read_password()?).await?;
                }
                (user, password_stdin)
            }
            UserCommand::Link { name, subject } => {
                let User { id, name, .. } = service.user_named(actor, &name).await?;
                service.link_account(actor, id, &subject).await?;
                settings.print(
                    json!({"name": name, "subject": subject}),
                    format!("{name} now signs in through the provider."),
                );
                return Ok(());
            }
        };
        let link = if has_password { None } else { Some(service.reset_password(actor, id).await?) };
        let sso = service.sso_settings().await?;
        let text = match &link {
            Some(link) if !sso.allows_password(role) => format!(
                "{name} signs in through the provider with this one-time link: {link}\nFor it to offer a password, run: stepmark sso set --passwords everyone"
            ),
            Some(link) => format!("{name} chooses a password with this one-time link: {link}"),
            None => format!("{name} can sign in with that password."),
        };
        settings.print(json!({"name": name, "role": role, "link": link}), text);
        Ok(())
    }
}

impl TokenCommand {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let TokenCommand::Create { user, name, traces_only, read_only, expires_in_days, runs, restrict_to } =
            self;
        let user = service.user_named(&Actor::Operator, &user).await?;
        let scope = match (traces_only, read_only) {
            (true, _) => TokenScope::TracesOnly,
            (false, true) => TokenScope::ReadOnly,
            (false, false) => TokenScope::Everything,
        };
        let restricts_to = group_ids(service, &restrict_to).await?.into_iter().collect();
        let limits = TokenLimits { scope, expires_at: token_expiry(expires_in_days)?, runs, restricts_to };
        let token = service.create_token(&Actor::Operator, user.id, &name, limits).await?;
        settings.print(json!({"token": token}), &token);
        Ok(())
    }
}
