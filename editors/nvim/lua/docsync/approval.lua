-- An agent's permission requests. One that arrives is only announced: it takes no key until the person opens it.
local attachment = require("docsync.attachment")
local choice = require("docsync.choice")
local keys = require("docsync.keys")
local show = require("docsync.show")

local api = vim.api
local M = {}

local banner ---@type { win: integer?, lines: string[], tab: integer }?
local opened ---@type { buf: integer, document: docsync.Attachment, request: string }?

---@param document docsync.Attachment
---@param title string
---@return string
local function headline(document, title)
  local text = ("%s asks in %s: %s"):format(document.status.agent or "The agent", document:label(), title)
  return (text:gsub("%c", " "))
end

---@return string[]
local function announcements()
  local lines = {}
  for _, document in ipairs(attachment.all()) do
    local request = document.status.permission
    if request and not (opened and opened.request == request.id) then
      table.insert(lines, headline(document, request.title))
    end
  end
  if #lines > 0 then
    table.insert(lines, "Read it and answer with " .. keys.describe(api.nvim_get_current_buf(), "approve", "n"))
  end
  return lines
end

---Brings the screen into line with the requests that wait, wherever they were answered.
function M.refresh()
  if opened then
    local request = opened.document.status.permission
    local waits = request and request.id == opened.request and attachment.of(opened.document.buf)
    if not waits then
      pcall(api.nvim_buf_delete, opened.buf, { force = true })
    end
    if not api.nvim_buf_is_valid(opened.buf) then
      opened = nil
    end
  end
  local lines, tab = announcements(), api.nvim_get_current_tabpage()
  local win = banner and banner.win
  if banner and win and api.nvim_win_is_valid(win) then
    if banner.tab == tab and vim.deep_equal(lines, banner.lines) then
      return
    end
    pcall(api.nvim_win_close, win, true)
  end
  banner = #lines > 0 and { win = show.corner(lines), lines = lines, tab = tab } or nil
end

---Returns the agent's options with exactly one that denies. That one has no id if the agent offers none.
---@param request docsync.Permission
---@return { id: string?, name: string }[]
local function options_of(request)
  local options, denial = {}, nil
  for _, option in ipairs(request.options) do
    if not vim.startswith(option.kind, "reject") then
      table.insert(options, option)
    elseif not denial or denial.kind ~= "reject_once" and option.kind == "reject_once" then
      denial = option
    end
  end
  table.insert(options, denial or { name = "Deny" })
  return options
end

---Answers the request that waits now, and never a later one.
---@param document docsync.Attachment
---@param params { deny?: boolean }
---@param words string[] may have an option's id
function M.approve(document, params, words)
  local request = document.status.permission
  if not request then
    return show.say("no request is waiting")
  end
  local function answer(option, deny)
    document:call("approve", { request = request.id, option = option, deny = deny }, function(result)
      show.say(result.message)
    end)
  end
  if words[1] or params.deny then
    return answer(words[1], params.deny)
  end
  local answers = vim.tbl_map(function(option)
    return {
      label = option.name,
      act = function()
        answer(option.id, option.id == nil)
      end,
    }
  end, options_of(request))
  if opened then
    pcall(api.nvim_buf_delete, opened.buf, { force = true })
  end
  local title = vim.startswith(request.detail, request.title) and "" or request.title -- many a title is the command
  local buf = choice.ask(headline(document, title) .. "\n\n" .. request.detail, answers, true)
  if request.detail:find("\n@@ ") then
    vim.bo[buf].syntax = "diff"
  end
  opened = { buf = buf, document = document, request = request.id }
  api.nvim_create_autocmd("BufWipeout", { buffer = buf, callback = vim.schedule_wrap(M.refresh) })
  M.refresh()
end

return M
