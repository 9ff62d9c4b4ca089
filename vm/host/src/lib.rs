//! What the system gives the process: its limits, its text and its standard streams. It knows nothing of Java.

mod cgroup;
pub mod limits;
pub mod os_text;
pub mod streams;
pub mod typed_file;
