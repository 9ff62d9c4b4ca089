//! Java threads, which are OS threads or fibers on them: their state, their frames, safepoints and monitors.
//!
//! It must not throw, allocate or run Java code. A failure goes back as a value, for `runtime` to throw.

mod buffer;
mod burst;
mod calls;
pub mod control;
mod countdowns;
pub mod exit_handlers;
pub mod fiber;
mod local_references;
pub mod monitor;
mod pause_times;
mod pending;
pub mod safepoint;
pub mod samples;
mod stack;
mod start;
mod state;
mod upcalls;
mod view;
mod waker;

pub use self::buffer::{Buffer, Debt};
pub use self::calls::{Arguments, FLOAT_ARGUMENTS, INTEGER_ARGUMENTS, Registers};
pub use self::countdowns::take_forced_failure;
pub use self::local_references::LocalFrame;
pub use self::monitor::{MonitorFault, take_own_monitor};
pub use self::pause_times::{PauseTimes, TIMES_PAUSES};
pub use self::pending::{Result, Thrown};
pub use self::safepoint::World;
pub use self::stack::critical::may_pass_limit;
pub use self::stack::frame::{Frame, FrameImage, NATIVE_ROLE, Resumption, Role};
pub use self::stack::interrupted::{RawFrame, on_timer};
pub use self::stack::walk::{Activation, Anchor, CompiledFrame, PhysicalFrame, activations, physical_frames};
pub use self::start::{CENSUS, Census, attach_foreign, detach_foreign, spawn, spawn_hidden};
pub use self::state::Thread;
pub use self::upcalls::{Upcalls, upcalls};
pub use self::view::ThreadView;
pub use self::waker::{INTERRUPT, PERMIT, Status, Waker};
