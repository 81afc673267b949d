-- Keeps one buffer connected to the daemon of its work tree.
local layout = require("docsync.layout")
local mirror = require("docsync.mirror")
local moment = require("docsync.moment")
local program = require("docsync.program")
local rpc = require("docsync.rpc")
local show = require("docsync.show")
local work = require("docsync.work")

local api = vim.api
local M = {}

local FIRST_RETRY_MS, LAST_RETRY_MS = 50, 10000

---@class docsync.Permission
---@field id string
---@field title string
---@field detail string
---@field options { id: string, name: string, kind: string }[]

---@class docsync.Status
---@field state? string
---@field agent? string
---@field activity? string
---@field waiting? docsync.Error
---@field failure? docsync.Error why the last turn failed
---@field permission? docsync.Permission
---@field work? docsync.Work
---@field queued? integer
---@field queue_paused? boolean
---@field conversation? boolean

---@class docsync.Attachment
---@field buf integer
---@field name string the file's absolute path
---@field status docsync.Status
---@field conversation? boolean its file is known to be one
---@field layout docsync.LayoutKeeper
---@field role? "owner"|"second" nil until the daemon has the buffer
---@field endpoint? { url: string, token: string, pid: integer, root: string, path: string }
---@field package mirror docsync.Mirror
---@field private connection? docsync.Connection
---@field private queue docsync.Callback[] commands that wait for the connection
---@field private failures integer attempts to connect since the last good one
---@field private known? boolean a daemon may be waiting for this editor
---@field private autocmds integer
local Attachment = {}
Attachment.__index = Attachment

---@type table<integer, docsync.Attachment>
local attached = {}
local said_missing = false

---@param buf? integer
---@return docsync.Attachment?
function M.of(buf)
  return attached[(buf == nil or buf == 0) and api.nvim_get_current_buf() or buf]
end

---@return docsync.Attachment[]
function M.all()
  return vim.tbl_values(attached)
end

---Returns the file's name as the person would type it.
---@return string
function Attachment:label()
  return vim.fn.fnamemodify(self.name, ":~:.")
end

---@return string
function Attachment:summary()
  if not self.role then
    return self.known and "reconnecting" or "connecting"
  end
  return work.state(self.status, self.role)
end

---@private
function Attachment:changed()
  vim.cmd("redrawstatus!")
  api.nvim_exec_autocmds("User", { pattern = "DocsyncStatus", modeline = false, data = { buf = self.buf } })
end

---Lets the waiting commands go on, or fails them. With none waiting, it shows the error itself.
---@private
---@param err? docsync.Error
function Attachment:release(err)
  local queue = self.queue
  self.queue = {}
  for _, callback in ipairs(queue) do
    callback(err)
  end
  if err and #queue == 0 then
    show.problem(err, self.name)
  end
end

---@private
---@param status docsync.Status
function Attachment:take_status(status)
  local before = self.status
  self.status = status
  self.conversation = self.conversation or status.conversation
  if status.waiting and status.waiting.message ~= (before.waiting or {}).message then
    show.problem(status.waiting, self.name)
  elseif before.waiting and not status.waiting then
    show.dismiss()
  end
  if self.role == "second" then -- it gets no patches, but can follow the owner's saves
    self.mirror:refresh(function() end)
  end
  self:changed()
end

---@private
---@param method string
---@param params table
---@param reply docsync.Reply
function Attachment:receive(method, params, reply)
  if method == "editor/patch" then
    self.mirror:patch(params)
  elseif method == "editor/flush" then
    self.mirror:report()
    reply()
  elseif method == "editor/save" then
    self.mirror:save(params.force == true, reply)
  elseif method == "editor/reload" then
    self.mirror:reload(reply)
  elseif method == "editor/reopen" then
    self.mirror:open(self.connection, self.endpoint.path)
  elseif method == "editor/status" then
    self:take_status(params)
  else
    reply({ code = "unknown_method", message = "the plugin has no method " .. method })
  end
end

---@package
---@param err? docsync.Error
---@param result { role: "owner"|"second" }
function Attachment:opened(err, result)
  if self.mirror.stopped or err and err.code == "closed" then
    return
  elseif err then
    return self:give_up(err)
  end
  if result.role == "second" and self.role ~= "second" then
    show.say("another editor has this document; answers go there")
  end
  self.role, self.failures = result.role, 0
  self:release()
  self.layout:outdate(false)
  self:changed()
end

---@private
---@param err docsync.Error
function Attachment:give_up(err)
  self:release(err)
  self:detach()
end

---@private
---@param err docsync.Error
function Attachment:retry(err)
  self.connection, self.role, self.status = nil, nil, {}
  self.mirror:disconnect()
  self.failures = self.failures + 1
  local may_pass = err.code == "closed" and self.failures <= 3
  local is_time_to_tell = self.failures == 5 or #self.queue > 0 and self.failures > 2
  if self.mirror.stopped then
    if not self.known or self.failures > 8 then
      return
    end
  elseif not self.known and not may_pass then
    return self:give_up(err)
  elseif is_time_to_tell then
    self:release(err)
  end
  self:changed()
  vim.defer_fn(function()
    self:connect()
  end, math.min(FIRST_RETRY_MS * 2 ^ (self.failures - 1), LAST_RETRY_MS))
end

---Asks for the address each time, since the port and the token change with the daemon.
---@package
---@param endpoint? table one that has just been printed
function Attachment:connect(endpoint)
  if not endpoint then
    return program.run({ "endpoint", self.name }, function(err, result)
      if err then
        return self:retry(err)
      end
      self:connect(result)
    end)
  end
  local connection, refusal
  connection, refusal = rpc.connect(endpoint, {
    open = function()
      ---@cast connection -nil
      self.connection, self.endpoint, self.known = connection, endpoint, true
      if self.mirror.stopped then
        return self:hang_up()
      end
      self.mirror:open(connection, endpoint.path)
    end,
    message = function(...)
      if self.connection then
        self:receive(...)
      end
    end,
    refused = show.problem,
    close = function(err)
      self:retry(err)
    end,
  })
  if refusal then
    self:retry(refusal)
  end
end

---A dropped socket is not a close: until it is told, the daemon holds its writes for this editor.
---@private
function Attachment:hang_up()
  -- After a signal or a closed terminal the person has discarded nothing. Told of no close, the daemon keeps the typing.
  local dies = vim.v.exiting ~= vim.NIL and vim.v.exiting ~= 0
  if self.connection and not self.connection:closed() and not dies then
    self.connection:notify("editor/close", { path = self.endpoint.path, editor = self.mirror.id })
    self.connection:close()
    self.known = false
  end
end

function Attachment:detach()
  if attached[self.buf] == self then
    attached[self.buf], self.queue = nil, {}
    api.nvim_del_augroup_by_id(self.autocmds)
    self.mirror:stop()
    self.layout:stop()
    self:hang_up()
    self:changed()
  end
end

---Sends a request about the document, once the daemon has everything that was typed.
---@param method string
---@param params table
---@param callback docsync.Callback
function Attachment:request(method, params, callback)
  if not self.role or self.connection:closed() then
    return table.insert(self.queue, function(err)
      if err then
        return callback(err)
      end
      self:request(method, params, callback)
    end)
  end
  params.path = self.endpoint.path
  self.mirror:report()
  if vim.startswith(method, "doc/") then
    self.connection:hello(function() end) -- the environment may have changed
  end
  self.connection:call(method, params, function(err, result)
    if not self.mirror.stopped then
      callback(err, result)
    end
  end)
end

---Calls one of the document's commands, and shows its error if it fails.
---@param name string
---@param params table
---@param done fun(result: any)
function Attachment:call(name, params, done)
  self:request("doc/" .. name, params, function(err, result)
    if err then
      return show.problem(err, self.name)
    end
    done(result)
  end)
end

---Is request for a command that needs the result before the next key. It shows an error, and then returns nil.
---@param method string
---@param params table
---@return any
function Attachment:fetch(method, params)
  local err, result = moment.block(function(callback)
    self:request(method, params, callback)
  end)
  if err then
    return show.problem(err, self.name)
  end
  return result
end

---Reports what has been typed, and returns the number of the buffer as it now is.
---@return integer
function Attachment:seq()
  self.mirror:report()
  return self.mirror.seq
end

---Has the daemon keep the buffer as it now is, for a turn to be about.
---@return integer? seq nil in a second editor, whose buffer no turn is about
function Attachment:pin()
  if self.role ~= "owner" then
    return nil
  end
  local seq = self:seq()
  self.connection:notify("editor/pin", { path = self.endpoint.path, seq = seq })
  return seq
end

---Returns the buffer's attachment, making one if need be.
---@param buf integer
---@param endpoint? table
---@return docsync.Attachment
function M.attach(buf, endpoint)
  if attached[buf] then
    return attached[buf]
  end
  local group = api.nvim_create_augroup("docsync.buffer." .. buf, {})
  local self = { buf = buf, name = api.nvim_buf_get_name(buf), status = {}, queue = {}, failures = 0, autocmds = group }
  attached[buf] = setmetatable(self, Attachment)
  self.mirror = mirror.new(buf, function(err, result)
    self:opened(err, result)
  end, function()
    self:detach()
  end, function(typed)
    self.layout:outdate(typed)
  end)
  self.layout = layout.keeper(self)

  local function on(event, buffer, callback)
    api.nvim_create_autocmd(event, { group = group, buffer = buffer, callback = callback })
  end
  on("BufWritePost", buf, function(event)
    if vim.uv.fs_realpath(event.match) == vim.uv.fs_realpath(self.name) then -- not :write with another name
      self.mirror:saved()
    end
  end)
  on("BufReadPre", buf, function()
    self.mirror:load()
  end)
  on("BufFilePost", buf, function()
    if api.nvim_buf_get_name(buf) ~= self.name then
      self:detach()
      M.consider(buf)
    end
  end)
  on("VimLeavePre", nil, function()
    self:detach()
  end)
  self:connect(endpoint)
  return self
end

---Attaches a buffer if its file is a conversation.
---@param buf integer
function M.consider(buf)
  local name = api.nvim_buf_get_name(buf)
  local function wanted()
    if attached[buf] or not api.nvim_buf_is_loaded(buf) or api.nvim_buf_get_name(buf) ~= name then
      return false
    end
    local auto = vim.F.if_nil(vim.b[buf].docsync_auto_attach, vim.g.docsync_auto_attach, true)
    local options = vim.bo[buf]
    -- A viewer that owned the document would hold every answer up.
    local is_editable = options.buftype == "" and options.modifiable and not options.readonly
    return auto and auto ~= 0 and is_editable
  end
  if not wanted() or not vim.uv.fs_stat(name) then
    return
  end
  program.run({ "endpoint", "--if-conversation", name }, function(err, endpoint)
    if not wanted() then
      return
    elseif not err and endpoint.url then
      M.attach(buf, endpoint).conversation = true
    elseif err and err.code == "no_program" then
      if not said_missing then
        said_missing = true
        show.problem(err, name)
      end
    elseif err and err.code ~= "bad_path" then
      show.problem(err, name)
    end
  end)
end

return M
