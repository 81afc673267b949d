;; -*- no-byte-compile: t; lexical-binding: t -*-
;; Emacs runs this at startup, before the init file, which can turn the mode off again.
(add-to-list 'load-path (directory-file-name (file-name-directory load-file-name)))
(require 'docsync-auto)
(docsync-auto-mode)
(provide 'docsync-autoloads)
