-- Shows what a turn did to the code: a tab page with the quickfix list, and each file beside its earlier text.
local attachment = require("docsync.attachment")
local show = require("docsync.show")

local api = vim.api
local M = {}

---@class docsync.FileChange
---@field path string
---@field file string absolute
---@field kind "added"|"changed"|"removed"
---@field by "agent"|"unknown"
---@field undone boolean
---@field lines? integer[]
---@field binary? boolean
---@field before? string

---@class docsync.Review
---@field tab integer
---@field earlier integer the window with the text from before the turn
---@field file string the conversation's
---@field turn string
---@field changes docsync.FileChange[]
---@field list integer the id of its quickfix list

local current ---@type docsync.Review? there is one review at a time

---Returns the review that the person is looking at, if any. They may have put its tab page to another use.
---@return docsync.Review?
function M.in_view()
  if current and current.tab == api.nvim_get_current_tabpage() and api.nvim_win_is_valid(current.earlier) then
    return not attachment.of() and current or nil
  end
end

---@param change docsync.FileChange
---@return string
local function describe(change)
  local words = change.kind .. (change.by == "agent" and " by the agent" or " during the turn, perhaps by you")
  return words .. (change.undone and "; undone" or "")
end

---@param changes docsync.FileChange[]
---@return vim.quickfix.entry[]
local function entries(changes)
  local items = {}
  for _, change in ipairs(changes) do
    if change.binary then
      table.insert(items, { text = ("%s: %s (not shown as text)"):format(change.path, describe(change)), valid = false })
    else
      for _, line in ipairs(change.lines and change.lines[1] and change.lines or { 1 }) do
        table.insert(items, { filename = change.file, lnum = math.max(1, line), text = describe(change) })
      end
    end
  end
  return items
end

---Returns a file's text as Neovim would load it.
---@param text string
---@return string[]
local function loaded(text)
  text = text:gsub("^\239\187\191", "")
  local has_bare_newline = (" " .. text):find("[^\r]\n")
  return show.lines(has_bare_newline and text or (text:gsub("\r\n", "\n")))
end

function M.close()
  if current and api.nvim_tabpage_is_valid(current.tab) then
    api.nvim_set_current_tabpage(current.tab)
    vim.cmd("diffoff! | silent! tabclose")
  end
  current = nil
end

---Opens the window for the earlier text, to the left of the current one.
---@return integer win
local function open_earlier()
  local buf = show.scratch({})
  local win = api.nvim_open_win(buf, false, { split = "left" })
  pcall(api.nvim_buf_set_name, buf, "docsync://before the turn") -- the person may have kept an earlier one open
  vim.wo[win].winfixbuf = true -- so that the quickfix list opens files in the other window
  vim.keymap.set("n", "q", M.close, { buffer = buf, nowait = true })
  return win
end

---Compares the current window's file with its earlier text.
---@param earlier integer the window for that
---@param change docsync.FileChange
local function compare(earlier, change)
  local buf = api.nvim_win_get_buf(earlier)
  vim.cmd("diffoff!")
  show.fill(buf, loaded(change.before or ""))
  vim.bo[buf].syntax = vim.bo.filetype
  vim.fn.win_execute(earlier, "diffthis")
  vim.cmd.diffthis()
end

---@param file string the conversation's
---@param turn string
---@param changes docsync.FileChange[]
local function open(file, turn, changes)
  M.close()
  vim.cmd("stopinsert | tab sbuffer " .. show.scratch({}))
  local tab, earlier, by_buffer = api.nvim_get_current_tabpage(), open_earlier(), {}
  vim.fn.setqflist({}, " ", { title = "docsync: :Docsync undo takes these back; q closes", items = entries(changes) })
  current = { tab = tab, earlier = earlier, file = file, turn = turn, changes = changes, list = vim.fn.getqflist({ id = 0 }).id }
  for _, change in ipairs(changes) do
    if not change.binary then
      by_buffer[vim.fn.bufadd(change.file)] = change
    end
  end
  api.nvim_create_autocmd("BufWinEnter", {
    group = api.nvim_create_augroup("docsync.review", {}),
    callback = function(event)
      if not api.nvim_win_is_valid(earlier) then
        return true
      elseif api.nvim_get_current_tabpage() == tab and by_buffer[event.buf] then
        compare(earlier, by_buffer[event.buf])
      end
    end,
  })
  local file_window = api.nvim_get_current_win()
  vim.cmd("botright copen " .. math.min(#vim.fn.getqflist() + 1, 8))
  vim.keymap.set("n", "q", function()
    return current and current.tab == api.nvim_get_current_tabpage() and "<Cmd>lua require('docsync.review').close()<CR>" or "q"
  end, { buffer = true, expr = true, nowait = true })
  local list_window = api.nvim_get_current_win()
  if next(by_buffer) then
    api.nvim_set_current_win(file_window)
    local first = vim.iter(ipairs(vim.fn.getqflist())):find(function(_, item)
      return item.valid == 1
    end)
    vim.cmd("silent! cc " .. first)
    api.nvim_set_current_win(list_window)
  end
end

---Has the list say which changes are undone now.
---@param turn string
---@param changes docsync.FileChange[] those that were taken back or brought back
---@param undone boolean
function M.mark(turn, changes, undone)
  if not current or current.turn ~= turn then
    return
  end
  local paths = vim.tbl_map(function(change)
    return change.path
  end, changes)
  for _, change in ipairs(current.changes) do
    if vim.list_contains(paths, change.path) then
      change.undone = undone
    end
  end
  local place = vim.fn.getqflist({ id = current.list, idx = 0 }).idx
  vim.fn.setqflist({}, "r", { id = current.list, idx = place, items = entries(current.changes) })
end

---@param document docsync.Attachment
function M.changes(document)
  local result = document:fetch("doc/changes", { contents = true })
  if result and #result.changes == 0 then
    show.say("the last turn changed no file")
  elseif result then
    open(document.name, result.turn, result.changes)
  end
end

return M
