//! `user` and `token`.

use anyhow::Result;
use clap::Subcommand;
use serde_json::json;
use stepmark_model::{Role, User};
use stepmark_service::{Actor, Service, TokenScope};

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
    /// End someone's password and sign-ins. Without a new password, prints a link with which they choose one
    ResetPassword {
        name: String,
        /// Read the new password from the first line of stdin
        #[arg(long)]
        password_stdin: bool,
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
        };
        let link = if has_password { None } else { Some(service.reset_password(actor, id).await?) };
        let text = match &link {
            Some(link) => format!("{name} chooses a password with this one-time link: {link}"),
            None => format!("{name} can sign in with that password."),
        };
        settings.print(json!({"name": name, "role": role, "link": link}), text);
        Ok(())
    }
}

impl TokenCommand {
    pub async fn run(self, settings: &Settings, service: &Service) -> Result<()> {
        let TokenCommand::Create { user, name, traces_only } = self;
        let user = service.user_named(&Actor::Operator, &user).await?;
        let token = service
            .create_token(
                &Actor::Operator,
                user.id,
                &name,
                if traces_only { TokenScope::TracesOnly } else { TokenScope::Everything },
            )
            .await?;
        settings.print(json!({"token": token}), &token);
        Ok(())
    }
}
