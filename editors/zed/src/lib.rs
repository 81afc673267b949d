//! Names `docsync lsp` as a language server for Markdown.

use zed_extension_api::{self as zed, Command, LanguageServerId, Result, Worktree};

struct Docsync;

impl zed::Extension for Docsync {
    fn new() -> Self {
        Docsync
    }

    fn language_server_command(&mut self, _: &LanguageServerId, worktree: &Worktree) -> Result<Command> {
        Ok(Command {
            command: worktree.which("docsync").ok_or("docsync is not on the PATH")?,
            args: vec!["lsp".into()],
            // Agents get this environment, and one that the desktop gave to Zed would lack their keys.
            env: worktree.shell_env(),
        })
    }
}

zed::register_extension!(Docsync);
