//! Model endpoints.

use stepmark_model::{Endpoint, EndpointId, EndpointSettings, Result};

use crate::db::{from_row, params, to_json};
use crate::{Conn, Tx};

from_row!(Endpoint { id, settings: json });

impl Conn {
    /// The oldest first.
    pub async fn endpoints(&mut self) -> Result<Vec<Endpoint>> {
        self.all("SELECT id, settings FROM endpoints ORDER BY id", params![]).await
    }

    pub async fn endpoint(&mut self, id: EndpointId) -> Result<Endpoint> {
        self.one("SELECT id, settings FROM endpoints WHERE id = $1", params![id]).await
    }

    /// Whether a judge or a job rests on its model.
    pub async fn is_endpoint_used(&mut self, id: EndpointId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM judges WHERE endpoint_id = $1) OR EXISTS (SELECT 1 FROM judgings WHERE endpoint_id = $1)";
        self.one(sql, params![id]).await
    }
}

impl Tx {
    pub async fn insert_endpoint(&mut self, settings: &EndpointSettings) -> Result<EndpointId> {
        let sql = "INSERT INTO endpoints (name, settings) VALUES ($1, $2) RETURNING id";
        self.one(sql, params![&settings.name, &to_json(settings)?]).await
    }

    pub async fn update_endpoint(&mut self, id: EndpointId, settings: &EndpointSettings) -> Result<()> {
        let sql = "UPDATE endpoints SET name = $2, settings = $3 WHERE id = $1";
        self.execute(sql, params![id, &settings.name, &to_json(settings)?]).await.map(drop)
    }

    pub async fn delete_endpoint(&mut self, id: EndpointId) -> Result<()> {
        self.execute("DELETE FROM endpoints WHERE id = $1", params![id]).await.map(drop)
    }
}
