-- The subcommands of :Docsync.
local approval = require("docsync.approval")
local attachment = require("docsync.attachment")
local conversations = require("docsync.conversations")
local cursor = require("docsync.cursor")
local mentions = require("docsync.mentions")
local moment = require("docsync.moment")
local outcome = require("docsync.outcome")
local overview = require("docsync.overview")
local program = require("docsync.program")
local review = require("docsync.review")
local show = require("docsync.show")
local target = require("docsync.target")
local turn = require("docsync.turn")
local undo = require("docsync.undo")
require("docsync.events")

local api = vim.api
local M = {}

---Returns a command that calls the method of that name, and says what it did.
---@param name string
---@return fun(document: docsync.Attachment, params: table)
local function plain(name)
  return function(document, params)
    document:call(name, params, function(result)
      show.say(result.message or "done")
    end)
  end
end

---@param document docsync.Attachment
local function commit(document)
  document:call("commit", {}, function(result)
    outcome.tell(document, result, "nothing to commit")
  end)
end

---@param document docsync.Attachment
local function diff(document)
  local result = document:fetch("doc/diff", {})
  if result and result.no_changes then
    show.say("nothing new")
  elseif result then
    show.split(show.lines(result.diff), "diff")
  end
end

---Shows the last turn's record, in the program's own words.
---@param document docsync.Attachment
local function show_record(document)
  local err, text = moment.block(function(callback)
    program.text({ "show", document.name }, callback)
  end)
  if err then
    return show.problem(err, document.name)
  end
  show.split(show.lines(text), "")
end

local function status()
  local document = attachment.of() or target.elsewhere()
  overview.open(document and document.buf or api.nvim_get_current_buf())
end

local function attach()
  if vim.bo.buftype ~= "" or api.nvim_buf_get_name(0) == "" then
    return show.problem({ message = "this buffer has no file", hint = "Start a conversation with :Docsync new plan.md" })
  end
  vim.b.docsync_auto_attach = nil
  attachment.attach(api.nvim_get_current_buf())
end

local function detach()
  vim.b.docsync_auto_attach = false
  local document = attachment.of()
  if document then
    document:detach()
  end
end

---A command has `on` if it is about a conversation, and else `act`.
---@class docsync.Command
---@field on? fun(document: docsync.Attachment, params: table, words: string[])
---@field act? fun(params: table, words: string[], range: integer[])
---@field flags? string[]
---@field takes? "word"|"name"|"paths" one word; a new file's name, which may have spaces; or any number of files
---@field adopts? boolean in a Markdown file that is no conversation, it offers to make it one
---@field reviews? boolean in the tab page of :Docsync changes, it is about the turn that shows there

---@type table<string, docsync.Command>
local commands = {
  new = { act = conversations.new, flags = { "--adopt" }, takes = "name" },
  run = { on = turn.run, flags = { "--fresh", "--now" }, takes = "word", adopts = true },
  retry = { on = turn.retry, flags = { "--undo", "--all" }, takes = "word" },
  cancel = { on = plain("cancel") },
  approve = { on = approval.approve, flags = { "--deny" }, takes = "word" },
  ask = { act = mentions.ask },
  prompt = { on = cursor.prompt },
  next = {
    on = function(document)
      cursor.step(document, vim.v.count1)
    end,
  },
  previous = {
    on = function(document)
      cursor.step(document, -vim.v.count1)
    end,
  },
  changes = { on = review.changes },
  undo = { on = undo.undo, flags = { "--all" }, takes = "paths", reviews = true },
  redo = { on = undo.redo, reviews = true },
  list = { act = conversations.list },
  compact = { on = conversations.compact, takes = "word" },
  fork = { on = conversations.fork, takes = "name" },
  commit = { on = commit },
  recover = { on = plain("recover"), flags = { "--accept", "--force-disk" } },
  diff = { on = diff },
  show = { on = show_record },
  status = { act = status },
  attach = { act = attach },
  detach = { act = detach },
}

---@return string[]
local function names()
  local list = vim.tbl_keys(commands)
  table.sort(list)
  return list
end

---Reports whether there is a command of that name which takes all the flags in a text.
---@param name string
---@param arguments string
---@return boolean
function M.accepts(name, arguments)
  local command = commands[name]
  if not command then
    return false
  end
  for flag in arguments:gmatch("%-%-[%a-]+") do
    if not vim.list_contains(command.flags or {}, flag) then
      return false
    end
  end
  return true
end

---@param command docsync.Command
---@param arguments string[]
---@return table params
---@return string[] words
---@return string? unexpected
local function parse(command, arguments)
  local params, words = {}, {}
  for _, word in ipairs(arguments) do
    local has_room = command.takes and (command.takes ~= "word" or #words == 0)
    if vim.list_contains(command.flags or {}, word) then
      params[word:sub(3):gsub("-", "_")] = true
    elseif has_room and word:sub(1, 2) ~= "--" then
      table.insert(words, (word:gsub("\\([%%#])", "%1")))
    else
      return params, words, word
    end
  end
  if command.takes == "name" and #words > 1 then
    words = { table.concat(words, " ") }
  end
  return params, words
end

---Returns the conversation that a command is for. Where there is none, it tells or asks the person.
---@param command docsync.Command
---@return docsync.Attachment?
local function conversation_for(command)
  local buf = api.nvim_get_current_buf()
  local document, err = target.of(buf)
  if err then
    return show.problem(err, api.nvim_buf_get_name(buf))
  elseif not document and command.adopts and target.is_markdown(buf) then
    return conversations.offer_adoption(buf)
  end
  document = document or target.elsewhere()
  if not document then
    return show.problem(target.NONE_OPEN)
  end
  target.touch(document.buf)
  return document
end

---Since the review was opened, another turn may have ended, or another conversation been used.
---@param reviewed docsync.Review
---@param command docsync.Command
---@param params table
---@param words string[]
local function act_on_review(reviewed, command, params, words)
  local document = target.named(reviewed.file)
  if not document then
    return show.problem({ message = "the conversation of these changes has gone", hint = "Open it, and run :Docsync changes again." })
  end
  params.turn = reviewed.turn
  command.on(document, params, words)
end

---@param arguments string[] what follows :Docsync
---@param range integer[] the first and the last line that it was given, from 1
function M.execute(arguments, range)
  show.dismiss()
  local name = arguments[1] or "status"
  local command = commands[name]
  if not command then
    return show.problem({ message = "there is no command " .. name, hint = "There are: " .. table.concat(names(), ", ") })
  end
  local params, words, unexpected = parse(command, vim.list_slice(arguments, 2))
  if unexpected then
    return show.problem({ message = name .. " does not take " .. unexpected, hint = "See :help :Docsync." })
  elseif command.act then
    return command.act(params, words, range)
  end
  local reviewed = command.reviews and review.in_view()
  if reviewed then
    return act_on_review(reviewed, command, params, words)
  end
  local document = conversation_for(command)
  if document then
    command.on(document, params, words)
  end
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local name = line:match("Do%a*%s+(%S+)%s")
  local command = commands[name] or {}
  local kind = ({ name = "dir", paths = "file" })[command.takes]
  if kind and not vim.startswith(lead, "-") then
    return vim.fn.getcompletion(lead, kind)
  end
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, not name and names() or command.flags or {})
end

return M
