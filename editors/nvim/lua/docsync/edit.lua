-- Changes a buffer under the person's hands, keeping their cursor and their undo history.
local changes = require("docsync.changes")

local api = vim.api
local M = {}

local MARK = "❯ "

-- Insert mode has to be told that its lines have moved, or its next undo corrupts the text. This is a mapping because
-- the mode may have ended by the time that the keys are read, and in Normal mode they would undo.
local RESTART_INSERT = "<Plug>(docsync-restart-insert)"
vim.keymap.set("i", RESTART_INSERT, "<C-g>u")
vim.keymap.set({ "n", "v", "o", "c", "t" }, RESTART_INSERT, "<Nop>")

---Call this after moving the current buffer's lines or cursor.
function M.restart_insert()
  if api.nvim_get_mode().mode == "i" then
    api.nvim_feedkeys(vim.keycode(RESTART_INSERT), "im", false)
  end
end

---@class docsync.Edit
---@field line integer
---@field delete integer
---@field text string

---@alias docsync.Cursors table<integer, integer[]> each window's row, from 1, and byte column

---@param a string
---@param b string
---@return boolean
local function same_line(a, b)
  return a == b or a == MARK .. b or b == MARK .. a
end

---Returns how many bytes two lines share at their start and at their end, in whole characters.
---@param old string
---@param new string
---@return integer head
---@return integer tail
local function shared(old, new)
  local head, tail, most = 0, 0, math.min(#old, #new)
  if same_line(old, new) then
    return 0, most
  end
  while head < most and old:byte(head + 1) == new:byte(head + 1) do
    head = head + 1
  end
  while head > 0 and old:find("^[\128-\191]", head + 1) do
    head = head - 1
  end
  while head + tail < most and old:byte(-tail - 1) == new:byte(-tail - 1) do
    tail = tail + 1
  end
  while tail > 0 and old:find("^[\128-\191]", -tail) do
    tail = tail - 1
  end
  return head, tail
end

---Returns how many old lines are paired with new ones from the top, and from the bottom. The bottom goes first, so
---that a cursor on a blank line at the insertion point ends up after the new text.
---@param old string[]
---@param new string[]
---@return integer top
---@return integer bottom
local function paired(old, new)
  local bottom, most = 0, math.min(#old, #new)
  while bottom < most and same_line(old[#old - bottom], new[#new - bottom]) do
    bottom = bottom + 1
  end
  return most - bottom, bottom
end

---Moves cursors for the replacement of old by new, which starts after `first` lines.
---@param cursors docsync.Cursors
---@param first integer
---@param old string[]
---@param new string[]
local function follow(cursors, first, old, new)
  local top, bottom = paired(old, new)
  for _, cursor in pairs(cursors) do
    local i = cursor[1] - first
    if i > #old then
      cursor[1] = cursor[1] + #new - #old
    elseif i > 0 then
      local j = i > #old - bottom and i + #new - #old or math.min(i, top + 1)
      if i <= #old - bottom and not (new[j] and same_line(old[i], new[j])) then
        for k = #new - bottom, 1, -1 do
          j = same_line(old[i], new[k]) and k or j
        end
      end
      local line = new[j] or ""
      local head, tail = shared(old[i], line)
      if cursor[2] >= #old[i] - tail then
        cursor[2] = cursor[2] + #line - #old[i]
      else
        cursor[2] = math.min(cursor[2], head)
      end
      cursor[1] = first + j
    end
  end
end

---Replaces old by new with the smallest changes, so that marks, signs and folds stay.
---@param buf integer
---@param first integer
---@param old string[]
---@param new string[]
local function replace(buf, first, old, new)
  local top, bottom = paired(old, new)
  if #old ~= #new then
    api.nvim_buf_set_lines(buf, first + top, first + #old - bottom, true, vim.list_slice(new, top + 1, #new - bottom))
  end
  for n = 1, top + bottom do
    local i, j = n, n
    if n > top then
      i, j = #old - (n - top) + 1, #new - (n - top) + 1
    end
    if old[i] ~= new[j] then
      local head, tail = shared(old[i], new[j])
      local row = first + j - 1
      api.nvim_buf_set_text(buf, row, head, row, #old[i] - tail, { new[j]:sub(head + 1, #new[j] - tail) })
    end
  end
end

---Runs change as one undo step, or as part of the last one, and then puts the cursors where it says.
---@param buf integer
---@param join boolean
---@param change fun(cursors: docsync.Cursors)
local function step(buf, join, change)
  local function command(text)
    api.nvim_buf_call(buf, function()
      vim.cmd(text)
    end)
  end
  local cursors = {}
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    cursors[win] = api.nvim_win_get_cursor(win)
  end
  local close_step = "noautocmd let &l:undolevels = &l:undolevels"
  command(close_step .. (join and " | silent! undojoin" or ""))
  local ok, err = pcall(change, cursors)
  command(close_step)
  if buf == api.nvim_get_current_buf() then
    M.restart_insert()
  end
  if not ok then
    error(err, 0)
  end
  for win, cursor in pairs(cursors) do
    cursor[1] = math.min(cursor[1], api.nvim_buf_line_count(buf))
    if api.nvim_win_is_valid(win) and not vim.deep_equal(cursor, api.nvim_win_get_cursor(win)) then
      api.nvim_win_set_cursor(win, cursor)
    end
  end
end

---Applies the edits of a patch.
---@param buf integer
---@param edits docsync.Edit[]
---@param join boolean whether they share an undo step with the last patch
function M.apply(buf, edits, join)
  step(buf, join, function(cursors)
    local shift = 0
    for _, edit in ipairs(edits) do
      -- The protocol counts an empty line after a final newline, and the buffer has none.
      local count, final = api.nvim_buf_line_count(buf), changes.final_newline(buf)
      local total = count + (final and 1 or 0)
      local start, stop = edit.line + shift, edit.line + shift + edit.delete
      assert(0 <= start and start <= stop and stop <= total, "an edit is outside the buffer")

      -- Text need not end in a line end, so the line that it runs into is taken along.
      local first, last = math.min(start, total - 1), math.min(stop + 1, total)
      local old = api.nvim_buf_get_lines(buf, first, math.min(last, count), true)
      local before = start == total and old[1] or ""
      local after = stop < count and old[#old] or ""
      local new = vim.split(before .. edit.text .. after, "\n", { plain = true })
      shift = shift + #new - (last - first)

      local ends = last == total and new[#new] == "" and first + #new > 1
      if ends then
        new[#new] = nil
      end
      follow(cursors, first, old, new)
      replace(buf, first, old, new)
      if last == total and ends ~= final then
        vim.bo[buf].endofline = ends
      end
    end
  end)
end

---Replaces lines on the person's behalf, as an undo step of its own.
---@param buf integer
---@param first integer
---@param last integer exclusive
---@param lines string[]
function M.put(buf, first, last, lines)
  step(buf, false, function(cursors)
    follow(cursors, first, api.nvim_buf_get_lines(buf, first, last, true), lines)
    api.nvim_buf_set_lines(buf, first, last, true, lines)
  end)
end

---Runs change, which loads the buffer, and keeps each cursor with its line. Neovim alone would keep the line's number,
---and the next key would land in another line.
---@param buf integer
---@param change fun()
function M.keeping_cursors(buf, change)
  step(buf, false, function(cursors)
    local old = api.nvim_buf_get_lines(buf, 0, -1, true)
    change()
    local new = api.nvim_buf_get_lines(buf, 0, -1, true)

    local diff = vim.text.diff or vim.diff ---@diagnostic disable-line: deprecated
    local hunks = diff(table.concat(old, "\n") .. "\n", table.concat(new, "\n") .. "\n", { result_type = "indices" })
    ---@cast hunks integer[][]
    for _, hunk in ipairs(hunks) do
      local from, removed, to, added = unpack(hunk)
      local first = added > 0 and to - 1 or to
      follow(cursors, first, vim.list_slice(old, from, from + removed - 1), vim.list_slice(new, to, to + added - 1))
    end
  end)
end

return M
