-- Keeps the end of a streaming answer in view, in each window that has not been scrolled away from it.
local api = vim.api
local M = {}

---Returns the line, from 1, at which the last new text goes, and the line on which it will end.
---@param edits docsync.Edit[]
---@return integer? before
---@return integer? after
local function newest(edits)
  local before, after, shift = nil, nil, 0
  for _, edit in ipairs(edits) do
    local _, added = edit.text:gsub("\n", "")
    if added > 0 then
      before, after = edit.line, edit.line + shift + added
    end
    shift = shift + added - edit.delete
  end
  return before, after
end

---Scrolls the current window towards a line. The cursor is where the person types, so it stays, and stays in view.
---@param line integer
local function reveal(line)
  vim.fn.winline() -- brings a cursor below the answer into view, also in a window without the focus
  local limit = vim.fn.line(".") - vim.o.scrolloff
  for top = vim.fn.line("w0") + 1, limit do
    if vim.fn.line("w$") >= math.min(line, vim.fn.line("$")) then
      return
    end
    vim.fn.winrestview({ topline = top })
  end
end

---Looks at the windows before a patch.
---@param buf integer
---@param edits docsync.Edit[]
---@return fun() scroll to call after it
function M.prepare(buf, edits)
  local before, after = newest(edits)
  local watching = vim.tbl_filter(function(win)
    return before ~= nil and vim.fn.line("w0", win) <= before + 1 and before <= vim.fn.line("w$", win)
  end, vim.fn.win_findbuf(buf))
  return function()
    for _, win in ipairs(watching) do
      api.nvim_win_call(win, function()
        reveal(after --[[@as integer]])
      end)
    end
  end
end

return M
