-- Starts turns.
local choice = require("docsync.choice")
local cursor = require("docsync.cursor")
local moment = require("docsync.moment")
local outcome = require("docsync.outcome")
local program = require("docsync.program")
local show = require("docsync.show")
local sources = require("docsync.sources")
local undo = require("docsync.undo")

local api = vim.api
local M = {}

---Lets the person choose the default agent, if the lack of one is why a turn was refused.
---@param document docsync.Attachment
---@param refusal docsync.Error
---@param tick integer the current buffer's changedtick at the command
---@param chosen fun(agent: string)
local function offer_agents(document, refusal, tick, chosen)
  local function remember(name)
    program.run({ "agents", "--default=" .. name }, function(err)
      if err then
        show.problem(err) -- the agent can take this turn all the same
      end
      chosen(name)
    end, document.endpoint.root)
  end
  program.run({ "agents" }, function(err, result)
    local answers, has_default = {}, false
    for _, agent in ipairs(not err and result.agents or {}) do
      has_default = has_default or agent.default
      table.insert(answers, {
        label = agent.name,
        act = function()
          remember(agent.name)
        end,
      })
    end
    if has_default or #answers == 0 then
      return show.problem(refusal, document.name)
    end
    moment.after_typing(tick, function()
      choice.ask("Which agent should answer? docsync remembers your choice.", answers)
    end)
  end, document.endpoint.root)
end

---@param document docsync.Attachment
---@param method string
---@param params table
local function start(document, method, params)
  local tick = api.nvim_buf_get_changedtick(0)
  document:request(method, params, function(err, result)
    if document.endpoint then
      sources.refresh(document.endpoint.root) -- also after a failure, which may follow an undo
    end
    if not err then
      outcome.tell(document, result, "answered")
    elseif err.code == "no_agent" and not params.agent then
      offer_agents(document, err, tick, function(agent)
        start(document, method, vim.tbl_extend("force", params, { agent = agent }))
      end)
    elseif err.code == "unattributed" and not params.all then
      undo.offer_all(err, tick, function()
        start(document, method, vim.tbl_extend("force", params, { all = true }))
      end)
    elseif err.code ~= "cancelled" then -- whoever cancelled or interrupted the turn knows of it
      show.problem(err, document.name)
    end
  end)
end

---Says so if the agent would not see this buffer's text.
---@param document docsync.Attachment
---@return boolean
local function is_unseen(document)
  local unseen = document.role == "second" and vim.bo[document.buf].modified
  if unseen then
    show.problem({
      message = "another editor has this document, so the agent would not see what you typed here",
      hint = "Save it, or close it in the other editor.",
    })
  end
  return unseen
end

---Sends the text as it is at this key, after the turns before it, or with `now` in place of the one under way.
---@param document docsync.Attachment
---@param params { now?: boolean, fresh?: boolean }
---@param words string[] may name the agent
function M.run(document, params, words)
  local err, layout = document.layout:now()
  if err then
    return show.problem(err, document.name)
  elseif is_unseen(document) then
    return
  end
  if layout and document.role == "owner" and document.buf == api.nvim_get_current_buf() then
    cursor.leave_prompt(layout)
  end
  start(document, "doc/run", vim.tbl_extend("force", params, { agent = words[1], queue = not params.now, seq = document:pin() }))
end

---@param document docsync.Attachment
---@param params table
---@param words string[] may name the agent
function M.retry(document, params, words)
  if not is_unseen(document) then
    start(document, "doc/retry", vim.tbl_extend("force", params, { agent = words[1] }))
  end
end

return M
