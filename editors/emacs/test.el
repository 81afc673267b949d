;;; test.el --- Tests that need no daemon and no screen  -*- lexical-binding: t -*-

;;; Commentary:

;; Run by ./check.

;;; Code:

(require 'docsync)
(require 'ert)

(defun test-random-text (most)
  "Return up to MOST pieces of the kinds that are easy to confuse."
  (mapconcat (lambda (_) (seq-random-elt ["a" "A" "b\n" "\n" "\n" "❯ " "字" "🙂" "\r" "\0" "one\n" "two\n"]))
             (make-list (random (1+ most)) nil) ""))

(defun test-replay (lines changes)
  "Return LINES after CHANGES, as the daemon would apply them."
  (dolist (change changes lines)
    (setq lines (vconcat (substring lines 0 (plist-get change :start))
                         (plist-get change :lines)
                         (substring lines (plist-get change :end))))))

(defun test-edit (line delete text)
  (list :line line :delete delete :text text))

(ert-deftest reported-changes-rebuild-the-buffer ()
  (random "reports")
  (dotimes (_ 200)
    (with-temp-buffer
      (insert (test-random-text 20))
      (let ((lines (docsync-shadow-start)))
        (dotimes (_ 5)
          (dotimes (_ (random 4))
            (widen)
            (goto-char (1+ (random (point-max))))
            (delete-region (point) (min (point-max) (+ (point) (random 4))))
            (insert (test-random-text 3))
            (narrow-to-region (point) (point-max)))
          (setq lines (test-replay lines (docsync-shadow-take)))
          (should (equal (mapconcat #'identity lines "\n") (docsync-lines-text)))))
      (docsync-shadow-drop))))

(ert-deftest lines-between-two-changes-do-not-count-as-typed ()
  (with-temp-buffer
    (insert "one\nan answer\n\nmore of it\ntwo\n")
    (docsync-shadow-start)
    (insert "last")
    (goto-char (point-min))
    (insert "first ")
    (should (equal (docsync-shadow-take)
                   '((:start 5 :end 6 :lines ["last"]) (:start 0 :end 1 :lines ["first one"]))))))

(ert-deftest a-patch-gives-exactly-its-text-and-is-one-undo ()
  (random "patches")
  (dotimes (_ 500)
    (with-temp-buffer
      (insert (test-random-text 20))
      (buffer-enable-undo)
      (let* ((old (buffer-string))
             (lines (split-string old "\n"))
             (first (random (1+ (length lines))))
             (after (+ first (random (1+ (- (length lines) first)))))
             (text (test-random-text 12))
             (offset (lambda (line) (min (length old) (apply #'+ line (mapcar #'length (seq-take lines line)))))))
        (docsync-edit-apply (list (test-edit first (- after first) text)) "turn")
        (should (equal (buffer-string)
                       (concat (substring old 0 (funcall offset first)) text (substring old (funcall offset after)))))
        (primitive-undo 1 (cdr buffer-undo-list))
        (should (equal (buffer-string) old))))))

(ert-deftest point-stays-with-its-text ()
  ;; A bar stands for point.
  (pcase-dolist (`(,before ,edit ,after)
                 '(("Why?\n|\n" (1 0 "So.\n") "Why?\nSo.\n|\n")
                   ("Why?\n|\n" (1 1 "\nSo.\n\n") "Why?\n\nSo.\n|\n")
                   ("|Why?\n" (0 1 "❯ Why?\n\nSo.\n") "❯ |Why?\n\nSo.\n")
                   ("Why?|\n" (0 1 "❯ Why?\n\nWhy not?\n") "❯ Why?|\n\nWhy not?\n")
                   ("old\nmi|ne\nold\n" (0 3 "a\nb\nmine\nc\n") "a\nb\nmi|ne\nc\n")))
    (with-temp-buffer
      (insert before)
      (search-backward "|")
      (delete-char 1)
      (docsync-edit-apply (list (apply #'test-edit edit)) nil)
      (insert "|")
      (should (equal (buffer-string) after)))))

(ert-deftest a-patch-lands-whole-or-not-at-all ()
  (with-temp-buffer
    (insert (propertize "one\n" 'read-only t 'rear-nonsticky t) "two\n")
    (should-error (docsync-edit-apply (list (test-edit 0 1 "") (test-edit 1 1 "new\n")) nil))
    (should-error (docsync-edit-apply (list (test-edit 9 0 "new\n")) nil))
    (should (equal (buffer-string) "one\ntwo\n"))))

(ert-deftest a-reload-and-a-save-keep-the-encoding ()
  (dolist (coding '(utf-8-unix utf-8-dos utf-8-with-signature-dos utf-16le-with-signature-unix utf-16be-with-signature-dos))
    (let ((file (make-temp-file "docsync" nil ".txt" "Plain.\n")))
      (unwind-protect
          (with-current-buffer (find-file-noselect file)
            (let ((coding-system-for-write coding)
                  (buffer-file-truename nil))
              (write-region "é\n字" nil file nil 'silently))
            (docsync-file-reload)
            (should (equal (buffer-string) "é\n字"))
            (should-not (docsync-file-save nil))
            (should (equal (with-temp-buffer (set-buffer-multibyte nil) (insert-file-contents-literally file) (buffer-string))
                           (encode-coding-string "é\n字" coding))))
        (delete-file file)))))

(defmacro test-sent (&rest body)
  "Run BODY, and return the messages that it sends."
  `(let ((sent nil))
     (cl-letf (((symbol-function 'docsync-rpc--send) (lambda (_connection message) (push message sent))))
       ,@body)
     (nreverse sent)))

(ert-deftest a-patch-for-an-older-text-is-refused-after-the-typing-is-reported ()
  (with-temp-buffer
    (setq docsync-mirror--connection (docsync-rpc--make))
    (test-sent (docsync-mirror-report))
    (insert "typed")
    (let ((sent (test-sent (docsync-mirror-patch (list :patch "p" :base 1 :edits (list (test-edit 0 1 "new")))))))
      (should (equal (mapcar (lambda (message) (plist-get message :method)) sent) '("editor/change" "editor/refused")))
      (should (equal (buffer-string) "typed")))))

(ert-deftest a-whole-document-and-a-patch-from-a-closed-connection-are-dropped ()
  (let* ((handled 0)
         (connection (docsync-rpc--make :on-message (lambda (&rest _) (cl-incf handled))))
         (reply (car (test-sent (docsync-rpc--receive
                                 connection "{\"id\":1,\"method\":\"m\",\"params\":{\"a\":[{\"Full_Content\":\"\"}]}}")))))
    (should (equal (plist-get (plist-get (plist-get reply :error) :data) :code) "full_content_ipc_disabled"))
    (docsync-rpc--receive connection "{\"method\":\"m\",\"params\":{\"text\":\"fullContent\\u0000\"}}")
    (setf (docsync-rpc-closed connection) t)
    (docsync-rpc--receive connection "{\"method\":\"m\"}")
    (should (= handled 1))))

(ert-deftest the-environment-is-the-one-that-a-subprocess-would-get ()
  (let ((process-environment '("A=new" "B" "A=old" "B=unset" "C=x=y")))
    (should (equal (sort (docsync-rpc--environment) #'string<) '("A=new" "C=x=y")))))

(ert-deftest hints-name-the-commands-of-emacs ()
  (should (equal (docsync-show-reword "Run `docsync recover FILE --force-disk`, or `docsync stop`.")
                 "Run M-x docsync-recover-force-disk, or `docsync stop`.")))

(ert-deftest no-message-gives-an-emacs-command-a-file-or-a-flag ()
  (let ((earlier-try "`docsync undo` with the file's name and --turn 5f0c takes it back"))
    (should (equal (docsync-show-reword earlier-try) earlier-try)))
  (should (equal (docsync-show-reword "`docsync redo` with the file's name brings that back")
                 "M-x docsync-redo brings that back"))
  (should (equal (docsync-show-reword "`docsync compact --keep 0` with the file's name shortens it")
                 "`docsync compact --keep 0` with the file's name shortens it"))
  (should (equal (docsync-show-reword "no file has a change to undo in that turn; --turn names an earlier one")
                 "no file has a change to undo in that turn")))

(ert-deftest answers-with-the-same-name-stay-apart ()
  (should (equal (docsync-choice--distinct '(("Allow" . 1) ("allow" . 2) ("" . 3) ("a\nb" . 4)))
                 '(("Allow" . 1) ("allow+" . 2) ("+" . 3) ("a b" . 4)))))

;;; test.el ends here
