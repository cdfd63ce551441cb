//! Puts Ctrl-Z off until a turn has ended. A process that was suspended in its turn would keep every sender out.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

struct Flags {
    may_suspend: Arc<AtomicBool>,
    is_wanted: Arc<AtomicBool>,
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags { may_suspend: Arc::new(true.into()), is_wanted: Arc::default() };
    #[cfg(unix)]
    {
        use signal_hook::consts::SIGTSTP;
        use signal_hook::flag;
        // In this order, so that a signal at the end of a turn is not missed.
        let outcome = flag::register(SIGTSTP, flags.is_wanted.clone())
            .and_then(|_| flag::register_conditional_default(SIGTSTP, flags.may_suspend.clone()));
        if let Err(error) = outcome {
            tracing::debug!(%error, "Ctrl-Z is not handled");
        }
    }
    flags
});

/// While it lasts, Ctrl-Z waits.
pub(crate) struct Awake(());

impl Awake {
    pub fn new() -> Self {
        FLAGS.is_wanted.store(false, Ordering::SeqCst);
        FLAGS.may_suspend.store(false, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for Awake {
    fn drop(&mut self) {
        FLAGS.may_suspend.store(true, Ordering::SeqCst);
        #[cfg(unix)]
        if FLAGS.is_wanted.swap(false, Ordering::SeqCst) {
            signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP).ok();
        }
    }
}
