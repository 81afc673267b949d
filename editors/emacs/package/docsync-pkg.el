;; -*- no-byte-compile: t; lexical-binding: t -*-
(define-package "docsync" "1.0" "Conversations with AI agents inside a Markdown file" '((emacs "28.1")))
