-- Helps to point at code from a prompt.
local cursor = require("docsync.cursor")
local edit = require("docsync.edit")
local settings = require("docsync.settings")
local show = require("docsync.show")
local target = require("docsync.target")

local api = vim.api
local M = {}

---Puts a link to some lines of the current buffer on the last conversation's prompt line, ready for the question.
---@param range integer[] the first and the last line, from 1
function M.ask(_, _, range)
  local document = target.last()
  if not document then
    return show.problem(target.NONE_OPEN)
  elseif not vim.bo[document.buf].modifiable then
    return show.problem({ message = document:label() .. " cannot be changed here", hint = "See :help 'modifiable'." })
  end
  local quote = document:fetch("editor/quote", {
    file = vim.bo.buftype == "" and api.nvim_buf_get_name(0) or "",
    start = range[1] - 1,
    ["end"] = range[2],
    lines = api.nvim_buf_get_lines(0, range[1] - 1, range[2], true),
    unsaved = vim.bo.modified,
    language = vim.bo.filetype,
  })
  local layout = quote and cursor.visit(document)
  if not layout then
    return
  end
  local row = cursor.prompt_line(document.buf, layout)
  local lines = vim.split(quote.text .. (quote.link and " " or "\n"), "\n", { plain = true })
  edit.put(document.buf, row, row + 1, lines)
  cursor.go(row + #lines - 1)
  vim.cmd("startinsert!")
end

---Returns what is typed after an @ that starts a word, up to the cursor.
---@return string?
local function typed_path()
  local before = " " .. api.nvim_get_current_line():sub(1, vim.fn.col(".") - 1)
  return before:match('[%s(]@("[^"]*)$') or before:match('[%s(]@([^%s"]*)$')
end

local chosen ---@type string? the path that the person took from the menu, which is not offered again

api.nvim_create_autocmd("CompleteDone", {
  group = api.nvim_create_augroup("docsync.mentions", {}),
  callback = function()
    chosen = vim.v.completed_item.word
  end,
})

---@param document docsync.Attachment
---@return string? prefix nil unless a menu of paths is wanted now
local function wanted(document)
  local is_typing = api.nvim_get_current_buf() == document.buf and vim.fn.mode() == "i"
  local is_choosing = vim.fn.complete_info({ "selected" }).selected >= 0
  return is_typing and not is_choosing and typed_path() or nil
end

local asked ---@type string? the place and the text that the last menu was for

---Offers paths while one is typed after an @. Nothing is selected, so the next key means what it would without the menu.
---@param document docsync.Attachment
function M.complete(document)
  local prefix = settings.is_on("complete") and wanted(document)
  local is_finished = prefix and prefix ~= "" and prefix == chosen and not vim.endswith(prefix, "/")
  local question = prefix and vim.fn.line(".") .. ":" .. prefix or nil
  if not prefix or is_finished or question == asked then -- opening the menu is a change too
    asked = question
    return
  end
  asked = question
  document:request("editor/paths", { prefix = prefix }, function(err, result)
    if err or wanted(document) ~= prefix or #result.paths == 0 then
      return
    end
    local items = vim.tbl_map(function(path)
      return { word = path, equal = 1 } -- the daemon has matched and ranked them
    end, result.paths)
    local own = vim.o.completeopt
    vim.o.completeopt = "menuone,noselect"
    vim.fn.complete(vim.fn.col(".") - #prefix, items)
    vim.o.completeopt = own
  end)
end

return M
