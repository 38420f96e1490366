//! Users and invitations.

mod audit;
mod groups;
mod sign_ins;
mod sso;
mod tokens;

pub use self::audit::AuditEntry;

use stepmark_model::{Invitation, InvitationId, Keyed, Result, Role, User, UserId};

use crate::db::{from_row, params};
use crate::{Conn, Tx, now};

pub(crate) const USER: &str = "u.id, u.name, u.role, u.active, u.created_at";
const INVITATION: &str = "id, role, user_id, first_admin, expires_at";

from_row!(User { id, name, role: keyed, active, created_at });
from_row!(Invitation { id, role: keyed, user_id, first_admin, expires_at });

impl Conn {
    pub async fn users(&mut self) -> Result<Vec<User>> {
        self.all(&format!("SELECT {USER} FROM users u ORDER BY u.name_key"), params![]).await
    }

    pub async fn user(&mut self, id: UserId) -> Result<User> {
        self.one(&format!("SELECT {USER} FROM users u WHERE u.id = $1"), params![id]).await
    }

    /// The user of that name in any letter case, with their password hash.
    pub async fn user_by_name(&mut self, name: &str) -> Result<Option<(User, Option<String>)>> {
        let sql = format!("SELECT {USER}, u.password_hash FROM users u WHERE u.name_key = $1");
        let found = self.all_by("password_hash", &sql, params![&name.to_lowercase()]).await?.pop();
        Ok(found.map(|(hash, user)| (user, hash)))
    }

    pub async fn users_with_passwords(&mut self) -> Result<Vec<UserId>> {
        self.all("SELECT id FROM users WHERE password_hash IS NOT NULL", params![]).await
    }

    pub async fn invitation(&mut self, secret_hash: &str) -> Result<Option<Invitation>> {
        let sql = format!("SELECT {INVITATION} FROM invitations WHERE secret_hash = $1 AND expires_at > $2");
        self.optional(&sql, params![secret_hash, now()]).await
    }

    pub async fn invitation_maker(&mut self, id: InvitationId) -> Result<Option<User>> {
        let sql =
            format!("SELECT {USER} FROM invitations i JOIN users u ON u.id = i.created_by WHERE i.id = $1");
        self.optional(&sql, params![id]).await
    }

    pub async fn open_invitations(&mut self) -> Result<Vec<Invitation>> {
        let sql = format!(
            "SELECT {INVITATION} FROM invitations WHERE expires_at > $1 AND NOT first_admin ORDER BY id"
        );
        self.all(&sql, params![now()]).await
    }
}

impl Tx {
    pub async fn insert_user(&mut self, name: &str, role: Role, password_hash: Option<&str>) -> Result<User> {
        let sql = "INSERT INTO users (name, name_key, role, password_hash, active, created_at)
                   VALUES ($1, $2, $3, $4, TRUE, $5) RETURNING id, name, role, active, created_at";
        self.one(sql, params![name, &name.to_lowercase(), role.key(), password_hash, now()]).await
    }

    pub async fn update_user(&mut self, user: &User) -> Result<()> {
        let sql = "UPDATE users SET role = $2, active = $3 WHERE id = $1";
        self.execute(sql, params![user.id, user.role.key(), user.active]).await.map(drop)
    }

    pub async fn set_password_hash(&mut self, user: UserId, hash: Option<&str>) -> Result<()> {
        self.execute("UPDATE users SET password_hash = $2 WHERE id = $1", params![user, hash]).await.map(drop)
    }

    pub async fn insert_invitation(
        &mut self,
        secret_hash: &str,
        new: &Invitation,
        by: Option<UserId>,
    ) -> Result<()> {
        let sql = "INSERT INTO invitations (secret_hash, role, user_id, first_admin, created_by, expires_at)
                   VALUES ($1, $2, $3, $4, $5, $6)";
        let values = params![secret_hash, new.role.key(), new.user_id, new.first_admin, by, new.expires_at];
        self.execute(sql, values).await.map(drop)
    }

    pub async fn delete_invitation(&mut self, id: InvitationId) -> Result<()> {
        self.execute("DELETE FROM invitations WHERE id = $1", params![id]).await.map(drop)
    }

    pub async fn delete_first_admin_links(&mut self) -> Result<()> {
        self.execute("DELETE FROM invitations WHERE first_admin", params![]).await.map(drop)
    }

    pub async fn delete_invitations_by(&mut self, user: UserId) -> Result<()> {
        self.execute("DELETE FROM invitations WHERE created_by = $1", params![user]).await.map(drop)
    }
}
