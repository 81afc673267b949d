-- Makes, finds and shortens conversations.
local attachment = require("docsync.attachment")
local choice = require("docsync.choice")
local cursor = require("docsync.cursor")
local outcome = require("docsync.outcome")
local program = require("docsync.program")
local show = require("docsync.show")
local target = require("docsync.target")

local api = vim.api
local M = {}

---Opens a conversation, with the cursor on its prompt line.
---@param file string
---@return boolean? opened
local function open(file)
  local opened, why = pcall(vim.cmd.edit, { args = { file }, magic = { file = false, bar = false }, mods = { silent = true } })
  if not opened then
    return show.problem({ message = file .. " cannot be opened here", hint = tostring(why) })
  end
  local document, err = target.of(api.nvim_get_current_buf())
  if document then
    target.touch(document.buf)
    cursor.prompt(document)
    return true
  elseif err then
    show.problem(err, file)
  end
end

---Adds what makes a conversation to a buffer's text.
---@param buf integer
local function adopt(buf)
  local document = attachment.attach(buf)
  document:call("new", { adopt = true }, function()
    document.conversation = true
    target.touch(buf)
    if buf == api.nvim_get_current_buf() then
      cursor.prompt(document)
    end
  end)
end

---Asks before a Markdown file becomes a conversation.
---@param buf integer
function M.offer_adoption(buf)
  local name = vim.fn.fnamemodify(api.nvim_buf_get_name(buf), ":~:.")
  choice.ask(name .. " is not a conversation. docsync can make it one: its text stays, prompts and answers go at its end, and each turn commits it.", {
    {
      label = "Make it a conversation",
      act = function()
        adopt(buf)
      end,
    },
    { label = "Leave it as it is", act = function() end },
  })
end

---@param params { adopt?: boolean }
---@param words string[] may name the file
function M.new(params, words)
  local path = words[1] and vim.fn.fnamemodify(words[1], ":p") or api.nvim_buf_get_name(0)
  if path == "" then
    return show.problem({ message = "the new document needs a name", hint = "Try :Docsync new plan.md" })
  elseif params.adopt and path == api.nvim_buf_get_name(0) then
    return adopt(api.nvim_get_current_buf())
  end
  local err, made = program.fetch({ "new", path, params.adopt and "--adopt" or nil })
  if err then
    return show.problem(err, path)
  elseif open(made.file) then
    vim.cmd.startinsert()
  end
end

---@param document docsync.Attachment
---@param words string[] names the new file
function M.fork(document, _, words)
  if not words[1] then
    return show.problem({ message = "the fork needs a name", hint = "Try :Docsync fork other.md" })
  end
  local fork = document:fetch("doc/fork", { new = vim.fn.fnamemodify(words[1], ":p") })
  if fork then
    open(fork.file)
  end
end

---@param document docsync.Attachment
---@param words string[] may say how many turns stay
function M.compact(document, _, words)
  if words[1] and not words[1]:find("^%d+$") then
    return show.problem({ message = "compact takes the number of turns to keep", hint = "Try :Docsync compact 3" })
  end
  show.say("compacting…")
  document:call("compact", { keep = tonumber(words[1]) }, function(result)
    show.say(result.moved == 0 and "no turn is old enough to move" or "the older turns are now in " .. result.archive)
    outcome.warn(document, result)
  end)
end

local ATTENTION = { approval = "needs your approval", held = "waiting", unanswered = "not answered" }

---Lets the person pick one of the work tree's conversations.
function M.list()
  local folder = vim.bo.buftype == "" and vim.fn.expand("%:p:h") or ""
  local err, result = program.fetch({ "list" }, vim.fn.isdirectory(folder) == 1 and folder or nil)
  if err then
    return show.problem(err)
  elseif #result.conversations == 0 then
    return show.problem({ message = "there is no conversation here", hint = "Start one with :Docsync new plan.md" })
  end
  choice.pick("Conversations", vim.tbl_map(function(conversation)
    return {
      label = ("%s  (%s, %s)"):format(conversation.title, conversation.path, ATTENTION[conversation.attention] or conversation.attention),
      act = function()
        open(conversation.file)
      end,
    }
  end, result.conversations))
end

return M
