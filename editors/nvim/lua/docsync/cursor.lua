-- Moves the cursor about a conversation.
local edit = require("docsync.edit")
local show = require("docsync.show")
local target = require("docsync.target")

local api = vim.api
local M = {}

---Puts the cursor at the end of a line.
---@param row integer from 0
function M.go(row)
  api.nvim_win_set_cursor(0, { row + 1, #vim.fn.getline(row + 1) })
  if vim.fn.foldclosed(row + 1) ~= -1 then
    vim.cmd("foldopen!")
  end
  edit.restart_insert()
end

---Returns the blank line on which to type next, and makes it if there is none.
---@param buf integer
---@param layout docsync.Layout
---@return integer row from 0
function M.prompt_line(buf, layout)
  local row = math.min(layout.prompt_line, api.nvim_buf_line_count(buf))
  local exists = row < layout.draft["end"] and row < api.nvim_buf_line_count(buf)
  if not exists and vim.bo[buf].modifiable then
    edit.put(buf, row, row, { "" })
  end
  return math.min(row, api.nvim_buf_line_count(buf) - 1)
end

---Takes a cursor that is in the draft to a fresh line below the prompt, which the answer will push down.
---A blank line keeps the next prompt apart from this one.
---@param layout docsync.Layout of the current buffer
function M.leave_prompt(layout)
  local row, stop = vim.fn.line(".") - 1, math.min(layout.draft["end"], vim.fn.line("$"))
  local in_prompt = not layout.draft_empty and layout.draft.start <= row and row < stop
  if not in_prompt or vim.fn.pumvisible() == 1 or not vim.bo.modifiable then
    return
  end
  local blank = stop - vim.fn.prevnonblank(stop)
  if blank < 2 then
    edit.put(api.nvim_get_current_buf(), stop, stop, blank == 0 and { "", "" } or { "" })
  end
  M.go(stop - blank + math.max(blank, 2) - 1)
end

---Shows a conversation, and returns its layout. If that fails, it says why.
---@param document docsync.Attachment
---@return docsync.Layout?
function M.visit(document)
  local err, layout = document.layout:now()
  if not layout then
    return show.problem(err or { message = "the daemon is too old for this", hint = "Run `docsync stop`, so that a new one starts." })
  end
  target.visit(document)
  vim.cmd("normal! m'")
  return layout
end

---@param document docsync.Attachment
function M.prompt(document)
  local layout = M.visit(document)
  if layout then
    M.go(M.prompt_line(document.buf, layout))
  end
end

---Goes to the start of a later turn, or for a negative count an earlier one. The draft comes after the last.
---@param document docsync.Attachment
---@param count integer
function M.step(document, count)
  local layout = M.visit(document)
  if not layout then
    return
  end
  local stops = vim.tbl_map(function(turn)
    return turn.start + 1
  end, layout.turns)
  local draft = layout.draft_empty and layout.prompt_line + 1 or vim.fn.nextnonblank(layout.draft.start + 1)
  table.insert(stops, math.min(draft, vim.fn.line("$")))

  local line = vim.fn.foldclosed(".") ~= -1 and vim.fn.foldclosed(".") or vim.fn.line(".")
  local ahead = vim.tbl_filter(function(stop)
    return (stop - line) * count > 0
  end, stops)
  if #ahead == 0 then
    return
  end
  local stop = count > 0 and ahead[math.min(count, #ahead)] or ahead[math.max(1, #ahead + count + 1)]
  api.nvim_win_set_cursor(0, { stop, 0 })
  if stop ~= stops[#stops] and vim.fn.foldclosed(stop) == -1 then
    vim.fn.winrestview({ topline = stop }) -- the answer is what they came to read
  end
  edit.restart_insert()
end

return M
