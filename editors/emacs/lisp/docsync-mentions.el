;;; docsync-mentions.el --- Point at code from a prompt  -*- lexical-binding: t -*-

;;; Commentary:

;; The daemon writes the links, and matches and ranks the paths.

;;; Code:

(require 'docsync-motion)

(defun docsync-mentions--selection ()
  "Return the params of editor/quote for the region's lines, or else point's line."
  (let* ((start (if (use-region-p) (region-beginning) (point)))
         (end (if (use-region-p) (region-end) (point)))
         (first (docsync-lines-at start))
         (last (docsync-lines-at (if (and (> end start) (eq (char-before end) ?\n)) (1- end) end)))
         (file (buffer-file-name (buffer-base-buffer))))
    (list :file (if (and file (not (file-remote-p file))) file "")
          :start first
          :end (1+ last)
          :lines (substring (docsync-lines-split (docsync-lines-text)) first (1+ last))
          :unsaved (and (buffer-modified-p) t)
          :language (if (derived-mode-p 'prog-mode)
                        (replace-regexp-in-string "\\(-ts\\)?-mode\\'" "" (symbol-name major-mode))
                      ""))))

(defun docsync-ask ()
  "Put a link to the region's lines on the last conversation's prompt line.
Unsaved lines go as a quotation."
  (interactive)
  (docsync-show-command
    (let ((selection (docsync-mentions--selection)))
      (deactivate-mark)
      (with-current-buffer (docsync-target-last)
        (barf-if-buffer-read-only)
        (let* ((quotation (docsync-link-fetch "editor/quote" selection))
               (layout (docsync-layout-now)))
          (docsync-target-visit)
          (docsync-motion-to-prompt layout)
          (insert (plist-get quotation :text) (if (plist-get quotation :link) " " "\n")))))))

(defun docsync-mentions--start ()
  "Return where the path starts that is being typed after an @, or nil."
  (save-excursion
    (save-match-data
      (when (re-search-backward "\\(?:^\\|[ \t(]\\)@\\(\"[^\"\n]*\\|[^ \t\n\"]*\\)\\="
                                (line-beginning-position) t)
        (match-beginning 1)))))

(defun docsync-mentions-filter (command)
  "Return COMMAND if a path is being typed after an @."
  (and (docsync-mentions--start) command))

(defun docsync-mentions--paths (prefix)
  "Return the paths that the daemon offers in place of PREFIX."
  (when docsync-link-role
    (let ((outcome (docsync-moment-block
                    (lambda (callback) (docsync-link-request "editor/paths" (list :prefix prefix) callback)))))
      (plist-get (cdr outcome) :paths))))

(defun docsync-mentions--try (text paths)
  "Return what `try-completion' would for TEXT, if all PATHS match it."
  (cond ((not paths) nil)
        ((equal paths (list text)) t)
        ((not (cdr paths)) (car paths))
        ((seq-every-p (lambda (path) (string-prefix-p text path)) paths) (try-completion text paths))
        (t text)))

(defun docsync-mentions-at-point ()
  "Complete a path after an @, for `completion-at-point-functions'."
  (when-let* ((start (docsync-mentions--start))
              (paths (docsync-state-bind #'docsync-mentions--paths)))
    (list start (point)
          (lambda (text _predicate action)
            (pcase action
              ('metadata '(metadata (category . docsync-path) (display-sort-function . identity)
                                    (cycle-sort-function . identity)))
              ('t (funcall paths text))
              ('lambda (and (member text (funcall paths text)) t))
              ('nil (docsync-mentions--try text (funcall paths text)))))
          :company-prefix-length t)))

(defun docsync-mentions--style-try (text table predicate _point)
  "Complete TEXT as TABLE does, with PREDICATE."
  (let ((completion (try-completion text table predicate)))
    (if (stringp completion) (cons completion (length completion)) completion)))

(defun docsync-mentions--style-all (text table predicate _point)
  "Return all that TABLE offers for TEXT, with PREDICATE."
  (all-completions text table predicate))

;; A path need not start with what is typed, which Emacs's own styles take for granted.
(add-to-list 'completion-styles-alist
             '(docsync-path docsync-mentions--style-try docsync-mentions--style-all "As docsync matches paths."))
(add-to-list 'completion-category-defaults '(docsync-path (styles docsync-path)))

(provide 'docsync-mentions)
;;; docsync-mentions.el ends here
