-- Makes conversations.
local attachment = require("docsync.attachment")
local choice = require("docsync.choice")
local cursor = require("docsync.cursor")
local program = require("docsync.program")
local show = require("docsync.show")
local target = require("docsync.target")

local api = vim.api
local M = {}

---Opens a conversation, with the cursor on its prompt line.
---@param file string
local function open(file)
  local opened, why = pcall(vim.cmd.edit, { args = { file }, magic = { file = false, bar = false }, mods = { silent = true } })
  if not opened then
    return show.problem({ message = file .. " cannot be opened here", hint = tostring(why) })
  end
  local document, err = target.of(api.nvim_get_current_buf())
  if document then
    target.touch(document.buf)
    cursor.prompt(document)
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
  end
  open(made.file)
end

return M
