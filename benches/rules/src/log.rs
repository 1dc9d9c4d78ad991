//! The event.

#[derive(Clone, Default)]
pub struct Log {
    pub id: u64,
    pub at: u64,
    pub host: String,
    pub user: String,
    pub program: String,
    pub code: u32,
    pub message: String,
}
