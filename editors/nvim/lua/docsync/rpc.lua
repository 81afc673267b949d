-- JSON-RPC 2.0 with a daemon. Every callback runs on the main loop.
local websocket = require("docsync.websocket")

local M = { PROTOCOL = 1 }

---@class docsync.Error
---@field message string
---@field code? string
---@field hint? string
---@field key? string
---@field turn? string
---@field phase? string

---@alias docsync.Callback fun(err: docsync.Error?, result: any)
---@alias docsync.Reply fun(err: docsync.Error?)

---@class docsync.Listener
---@field open fun()
---@field message fun(method: string, params: table, reply: docsync.Reply)
---@field refused fun(err: docsync.Error)
---@field close fun(err: docsync.Error)

---@class docsync.Connection
---@field package socket docsync.Socket
---@field package calls table<integer, docsync.Callback>
---@field private last_id integer
local Connection = {}
Connection.__index = Connection

---@type docsync.Error
local FULL_CONTENT = {
  code = "full_content_ipc_disabled",
  message = "a message with a whole document in it (fullContent) was refused",
  hint = "Nothing was changed. Run `docsync stop`, so that a new daemon starts.",
}

---Drops the nulls from a decoded message, and reports whether it has a fullContent key.
---@param value any
---@return boolean
local function scrub(value)
  local found = false
  for key, item in pairs(type(value) == "table" and value or {}) do
    local is_inside = scrub(item)
    local is_this_key = type(key) == "string" and key:lower():match("^full_?content$") ~= nil
    found = found or is_inside or is_this_key
    if item == vim.NIL then
      value[key] = nil
    end
  end
  return found
end

---@package
---@param message table
function Connection:send(message)
  message.jsonrpc = "2.0"
  self.socket:send(vim.json.encode(message))
end

---@param method string
---@param params table
function Connection:notify(method, params)
  self:send({ method = method, params = params })
end

---@param method string
---@param params table
---@param callback docsync.Callback
function Connection:call(method, params, callback)
  self.last_id = self.last_id + 1
  self.calls[self.last_id] = callback
  self:send({ id = self.last_id, method = method, params = params })
end

---Gives the daemon the editor's present environment, for the agents that it starts.
---@param callback docsync.Callback
function Connection:hello(callback)
  local env = {}
  for name, value in pairs(vim.uv.os_environ()) do
    env[#env + 1] = name .. "=" .. value
  end
  self:call("hello", { env = #env > 0 and env or nil, client = "nvim" }, callback)
end

function Connection:close()
  self.socket:close("the connection was closed")
end

---@return boolean
function Connection:closed()
  return self.socket.closed
end

---@param connection docsync.Connection
---@param on docsync.Listener
---@param text string
local function receive(connection, on, text)
  local ok, message = pcall(vim.json.decode, text)
  if not ok or type(message) ~= "table" then
    return connection.socket:close("the daemon sent something that is not JSON")
  end
  local has_full_content = scrub(message)
  local refusal = has_full_content and FULL_CONTENT or nil
  if not message.method then
    local callback, err = connection.calls[message.id], message.error
    if callback then
      connection.calls[message.id] = nil
      callback(refusal or err and (err.data or err), message.result)
    end
    return
  end
  local function reply(err)
    if message.id and err then
      connection:send({ id = message.id, error = { code = -32000, message = err.message, data = err } })
    elseif message.id then
      connection:send({ id = message.id, result = vim.empty_dict() })
    end
  end
  if refusal then
    reply(refusal)
    on.refused(refusal)
  elseif not connection:closed() then -- a daemon that hung up may have written its patch to the file instead
    on.message(message.method, message.params or {}, reply)
  end
end

---@param endpoint { url: string, token: string }
---@param on docsync.Listener
---@return docsync.Connection? connection
---@return docsync.Error? err
function M.connect(endpoint, on)
  local port = tonumber(tostring(endpoint.url):match("^ws://127%.0%.0%.1:(%d+)/$"))
  if not port then
    return nil, { message = "the daemon's address is not on loopback", hint = "See :checkhealth docsync." }
  end
  local connection = setmetatable({ calls = {}, last_id = 0 }, Connection)
  local mismatch ---@type docsync.Error?
  connection.socket = websocket.connect(port, endpoint.token, {
    open = vim.schedule_wrap(function()
      connection:hello(function(err, hello)
        if not err and hello.protocol ~= M.PROTOCOL then
          mismatch = {
            message = ("the daemon speaks protocol %s, and this plugin %d"):format(hello.protocol, M.PROTOCOL),
            hint = "Run `docsync install nvim`, or update the plugin, and restart Neovim.",
          }
        end
        if err or mismatch then
          connection:close()
        else
          on.open()
        end
      end)
    end),
    message = vim.schedule_wrap(function(text)
      receive(connection, on, text)
    end),
    close = vim.schedule_wrap(function(why)
      local err = mismatch
        or { code = "closed", message = why, hint = "What had been written stays. If the prompt is unanswered, run it again." }
      for _, callback in pairs(connection.calls) do
        callback(err)
      end
      on.close(err)
    end),
  })
  return connection
end

return M
