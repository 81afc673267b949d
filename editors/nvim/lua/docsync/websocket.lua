-- A websocket client for the daemon's loopback port. Its callbacks run in a fast context.
local M = {}

local CONTINUATION, TEXT, CLOSE, PING, PONG = 0, 1, 8, 9, 10
local MAX_MESSAGE = 64 * 2 ^ 20

---@class docsync.Socket
---@field closed boolean
---@field private tcp uv.uv_tcp_t
---@field private on_close fun(why: string)
local Socket = {}
Socket.__index = Socket

---@param number integer
---@param size integer
---@return string
local function big_endian(number, size)
  local bytes = ""
  for _ = 1, size do
    bytes, number = string.char(number % 256) .. bytes, math.floor(number / 256)
  end
  return bytes
end

---@param payload string
---@param opcode? integer
function Socket:send(payload, opcode)
  if self.closed then
    return
  end
  local size = #payload
  local length = size < 126 and string.char(128 + size)
    or size < 65536 and "\254" .. big_endian(size, 2)
    or "\255" .. big_endian(size, 8)
  -- A mask protects proxies, and loopback has none. Zeros leave the payload as it is.
  self.tcp:write({ string.char(128 + (opcode or TEXT)) .. length .. "\0\0\0\0", payload })
end

---Ends the connection, after what is still to be sent.
---@param why string
function Socket:close(why)
  if self.closed then
    return
  end
  self.closed = true
  local function release()
    if not self.tcp:is_closing() then
      self.tcp:close()
    end
  end
  if not self.tcp:shutdown(release) then
    release()
  end
  self.on_close(why)
end

---Reads until the connection is to end, and returns why. It yields for each chunk of input.
---@param socket docsync.Socket
---@param on_open fun()
---@param on_message fun(text: string)
---@return string
local function read(socket, on_open, on_message)
  local input, at = "", 1
  local function take(size)
    local parts = {}
    while size > #input - at + 1 do
      parts[#parts + 1], size = input:sub(at), size - (#input - at + 1)
      input, at = coroutine.yield(), 1
    end
    parts[#parts + 1], at = input:sub(at, at + size - 1), at + size
    return table.concat(parts)
  end

  local head = ""
  while head:sub(-4) ~= "\r\n\r\n" and #head < 8192 do
    head = head .. take(1)
  end
  if not head:match("^HTTP/1%.1 101 ") then
    return "the daemon answered " .. head:match("^[^\r]*")
  end
  on_open()

  local fragments, total = {}, 0
  while true do
    local first, size = take(2):byte(1, 2)
    if size >= 126 then
      local bytes = take(size == 126 and 2 or 8)
      size = 0
      for i = 1, #bytes do
        size = size * 256 + bytes:byte(i)
      end
    end
    if total + size > MAX_MESSAGE then
      return "a message was too large"
    end
    local opcode, payload = first % 16, take(size)
    if opcode == CLOSE then
      return "the daemon closed the connection"
    elseif opcode == PING then
      socket:send(payload, PONG)
    elseif opcode == TEXT or opcode == CONTINUATION then
      fragments[#fragments + 1], total = payload, total + size
      if first >= 128 then
        on_message(table.concat(fragments))
        fragments, total = {}, 0
      end
    end
  end
end

---@param port integer on 127.0.0.1
---@param token string
---@param on { open: fun(), message: fun(text: string), close: fun(why: string) }
---@return docsync.Socket
function M.connect(port, token, on)
  local tcp = assert(vim.uv.new_tcp())
  local socket = setmetatable({ tcp = tcp, closed = false, on_close = on.close }, Socket)
  local feed = coroutine.wrap(read)
  feed(socket, on.open, on.message)
  local function received(err, chunk)
    if not socket.closed then
      local why = err or not chunk and "the daemon has gone" or feed(chunk)
      if why then
        socket:close(why)
      end
    end
  end
  local function connected(err)
    if err or socket.closed then
      return socket:close(err)
    end
    tcp:nodelay(true)
    tcp:read_start(received)
    tcp:write(table.concat({
      "GET / HTTP/1.1",
      "Host: 127.0.0.1:" .. port,
      "Upgrade: websocket",
      "Connection: Upgrade",
      "Sec-WebSocket-Version: 13",
      "Sec-WebSocket-Key: " .. vim.base64.encode(assert(vim.uv.random(16))),
      "Authorization: Bearer " .. token,
      "\r\n",
    }, "\r\n"))
  end
  local request, err = tcp:connect("127.0.0.1", port, connected)
  if not request then
    connected(err)
  end
  return socket
end

return M
