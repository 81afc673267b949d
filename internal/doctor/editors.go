package doctor

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"docsync/internal/emacs"
	"docsync/internal/helix"
	"docsync/internal/neovim"
	"docsync/internal/process"
)

func (v *visit) editors() {
	before := len(v.checks)
	v.neovim()
	v.vscode()
	v.emacs()
	v.helix()
	if len(v.checks) == before {
		v.add("editors", Note, "To keep typing while an answer arrives, use an editor with a plugin: see docs/editors.md. In any other, save before a turn and reload after it.",
			"none was found that docsync streams into")
	}
}

func (v *visit) neovim() {
	program, found := v.find("nvim")
	if !found {
		return
	}
	plugin := neovim.Folder(v.env)
	_, absent := os.Stat(plugin)
	switch version, err := v.versionOf(program); {
	case err != nil:
		v.add("neovim", Note, "Install Neovim 0.10 or later.", "`nvim --version` fails: %v", err)
	case older(version, "NVIM v%d.%d", 0, 10):
		v.add("neovim", Note, "Install Neovim 0.10 or later.", "%s is too old for the plugin", version)
	case absent != nil:
		v.add("neovim", Note, "Run `docsync install nvim`, unless a plugin manager loads it.", "%s; the plugin is not in its data folder", version)
	default:
		v.add("neovim", OK, "", "%s, with %s", version, plugin)
	}
}

func (v *visit) emacs() {
	program, found := v.find("emacs")
	if !found {
		return
	}
	plugin := emacs.Folder(v.env)
	_, absent := os.Stat(plugin)
	switch version, err := v.versionOf(program); {
	case err != nil:
		v.add("emacs", Note, "Install Emacs 28 or later.", "`emacs --version` fails: %v", err)
	case older(version, "GNU Emacs %d.%d", 28, 1):
		v.add("emacs", Note, "Install Emacs 28 or later.", "%s is too old for the package", version)
	case absent != nil:
		v.add("emacs", Note, "Run `docsync install emacs`, unless your init file loads it.", "%s; the package is not in its folder", version)
	default:
		v.add("emacs", OK, "", "%s, with %s", version, plugin)
	}
}

func (v *visit) helix() {
	program, found := v.find("hx")
	if !found {
		program, found = v.find("helix")
	}
	if !found {
		return
	}
	switch version, err := v.versionOf(program); {
	case err != nil:
		v.add("helix", Note, "Install Helix 25.07 or later.", "`%s --version` fails: %v", filepath.Base(program), err)
	case older(version, "helix %d.%d", 25, 7):
		v.add("helix", Note, "Install Helix 25.07 or later.", "%s is too old for answers to stream into it", version)
	case !helix.IsInstalled(v.env):
		v.add("helix", Note, "Run `docsync install helix`.", "%s; its settings do not have the language server", version)
	default:
		v.add("helix", OK, "", "%s, with %s", version, helix.File(v.env))
	}
}

// versionOf returns the first line that a program prints for --version.
func (v *visit) versionOf(program string) (string, error) {
	ctx, cancel := context.WithTimeout(v.ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--version")
	cmd.Dir, cmd.Env, cmd.WaitDelay = v.tree.Root, v.env, process.Grace
	out, err := cmd.Output()
	line, _, _ := strings.Cut(string(out), "\n")
	return strings.TrimSpace(line), err
}

// vscode only looks at folders: `code` can open a window, or download a server.
func (v *visit) vscode() {
	home := process.Home(v.env)
	_, found := v.find("code")
	for _, data := range []string{".vscode", ".vscode-server", ".vscode-insiders", ".vscode-oss", ".local/share/code-server"} {
		dir := filepath.Join(home, data, "extensions")
		extensions, err := os.ReadDir(dir)
		found = found || err == nil
		for _, e := range extensions { // each is PUBLISHER.NAME-VERSION
			if strings.Contains(e.Name(), ".docsync-") {
				v.add("vscode", OK, "", "%s", filepath.Join(dir, e.Name()))
				return
			}
		}
	}
	if found {
		v.add("vscode", Note, "Run `make vsix` in docsync's source, then `code --install-extension editors/vscode/docsync.vsix`.", "the extension is not installed")
	}
}
