//! Where bodies are kept until they are whole and have their turn. Each takes only the room that it has filled,
//! so a sender that stalls is in nobody's way.

use std::sync::Arc;
use std::time::Duration;

use stepmark_model::{Error, ErrorKind, Result, phrase};
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// The bytes in memory, of all bodies and of one. A body that would pass either moves to a file.
const MEMORY: usize = 128 << 20;
const MEMORY_EACH: usize = 4 << 20;
const FILES: usize = 64;
const PATIENCE: Duration = Duration::from_secs(3);

/// Waits a little for a place, and then asks the sender to come back.
pub async fn wait_for(places: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit> {
    let place = tokio::time::timeout(PATIENCE, places.clone().acquire_owned()).await;
    // 503 and not 429, which some SDKs do not retry.
    place.ok().and_then(Result::ok).ok_or_else(|| {
        Error::new(
            ErrorKind::Unavailable,
            phrase!("The server is busy. Send it again.", "服务器繁忙，请重新发送。"),
        )
    })
}

#[derive(Clone)]
pub struct Room {
    memory: Arc<Semaphore>,
    files: Arc<Semaphore>,
}

impl Default for Room {
    fn default() -> Room {
        Room { memory: Arc::new(Semaphore::new(MEMORY)), files: Arc::new(Semaphore::new(FILES)) }
    }
}

pub enum Arriving {
    InMemory { bytes: Vec<u8>, share: Option<OwnedSemaphorePermit> },
    InFile { file: File, _place: OwnedSemaphorePermit },
}

impl Default for Arriving {
    fn default() -> Arriving {
        Arriving::InMemory { bytes: Vec::new(), share: None }
    }
}

impl Arriving {
    pub async fn add(&mut self, chunk: &[u8], room: &Room) -> Result<()> {
        let (bytes, share) = match self {
            Arriving::InFile { file, .. } => return file.write_all(chunk).await.map_err(Error::unavailable),
            Arriving::InMemory { bytes, share } => (bytes, share),
        };
        if bytes.len() + chunk.len() <= MEMORY_EACH
            && let Ok(more) = room.memory.clone().try_acquire_many_owned(chunk.len() as u32)
        {
            match share {
                Some(share) => share.merge(more),
                None => *share = Some(more),
            }
            bytes.extend_from_slice(chunk);
            return Ok(());
        }
        let _place = wait_for(&room.files).await?;
        let mut file = File::from_std(tempfile::tempfile().map_err(Error::unavailable)?);
        // The file keeps a buffer of this size for as long as it is open.
        file.set_max_buf_size(256 << 10);
        for piece in [bytes.as_slice(), chunk] {
            file.write_all(piece).await.map_err(Error::unavailable)?;
        }
        *self = Arriving::InFile { file, _place };
        Ok(())
    }

    pub async fn into_bytes(self) -> std::io::Result<Vec<u8>> {
        match self {
            Arriving::InMemory { bytes, .. } => Ok(bytes),
            Arriving::InFile { mut file, _place } => {
                // Only this tells whether the last write failed.
                file.flush().await?;
                let mut bytes = Vec::with_capacity(file.stream_position().await? as usize);
                file.rewind().await?;
                file.read_to_end(&mut bytes).await?;
                Ok(bytes)
            }
        }
    }
}
