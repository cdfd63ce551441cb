//! This process's stdin and stdout.
//!
//! A client gives pipes or sockets, which the runtime's own thread can serve. Tokio's `stdin` and `stdout` would pass
//! each message through another thread, and waking that is a large part of what the gate adds to a call.

use tokio::io::{AsyncRead, AsyncWrite};

pub fn input() -> Box<dyn AsyncRead + Send + Unpin> {
    #[cfg(unix)]
    if let Some(pipe) = unix::direct(std::io::stdin(), tokio::net::unix::pipe::Receiver::from_file_unchecked) {
        return Box::new(pipe);
    }
    Box::new(tokio::io::stdin())
}

pub fn output() -> Box<dyn AsyncWrite + Send + Unpin> {
    #[cfg(unix)]
    if let Some(pipe) = unix::direct(std::io::stdout(), tokio::net::unix::pipe::Sender::from_file_unchecked) {
        return Box::new(pipe);
    }
    Box::new(tokio::io::stdout())
}

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;

    /// `None` for a file or a terminal.
    pub fn direct<T: AsFd>(stream: impl AsFd, register: fn(File) -> io::Result<T>) -> Option<T> {
        let file = File::from(stream.as_fd().try_clone_to_owned().ok()?);
        file.metadata().ok().map(|about| about.file_type()).filter(|kind| kind.is_fifo() || kind.is_socket())?;
        register(file).ok().filter(|pipe| rustix::io::ioctl_fionbio(pipe, true).is_ok())
    }
}
