//! revm over state that is fetched as it turns out to be needed.

mod execute;
mod lazy;
mod precompiles;
mod state;
mod tracer;
mod world;

pub(crate) use execute::{Env, Execution, Tx};
pub(crate) use lazy::{Lazy, Source};
pub use lazy::{MAX_READS, MAX_ROUNDS};
pub(crate) use state::{Answer, Key, Value};
pub(crate) use tracer::TokenCall;
pub use tracer::{MAX_FRAME_BYTES, MAX_FRAMES};
pub use world::MAX_WORK;
pub(crate) use world::World;
