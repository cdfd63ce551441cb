//! The command line's description of itself, for a shell or for `man`.

use std::io::Write;
use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::Cli;
use crate::failure::{Failure, Outcome};

pub fn completions(shell: Shell, out: &mut impl Write) -> Outcome {
    // The generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "watchdesk", &mut script);
    Ok(out.write_all(&script)?)
}

pub fn man_pages(folder: &Path) -> Outcome {
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Cli::command(), folder));
    written.map_err(|error| Failure::Failed(format!("{}: {error}", folder.display())))
}
