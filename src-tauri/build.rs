//! The window's pages come from `ui/dist`, which the build script of `watchdesk-ui` has written by now.

fn main() {
    tauri_build::build();
}
