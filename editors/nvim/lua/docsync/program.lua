-- Runs the docsync program.
local M = {}

---@return string? path
---@return docsync.Error? err
function M.find()
  local name = vim.fs.normalize(vim.g.docsync_program or "docsync")
  local path = vim.fn.exepath(name)
  if path ~= "" then
    return path
  end
  return nil,
    {
      code = "no_program",
      message = ("the program %q was not found"):format(name),
      hint = "Put docsync on the PATH, or name it in vim.g.docsync_program.",
    }
end

---@param done vim.SystemCompleted
---@return docsync.Error? err
---@return any result
local function outcome(done)
  local ok, result = pcall(vim.json.decode, done.stdout or "", { luanil = { object = true } })
  if ok and type(result) == "table" then
    return result.error, result
  end
  return {
    message = ("the program ended with status %d: %s"):format(done.code, vim.trim(done.stderr or "")),
    hint = "See :checkhealth docsync.",
  }
end

---Runs a command with --json.
---@param args string[]
---@param callback docsync.Callback
function M.run(args, callback)
  callback = vim.schedule_wrap(callback)
  local path, missing = M.find()
  if not path then
    return callback(missing)
  end
  local started, why = pcall(vim.system, { path, "--json", unpack(args) }, {}, function(done)
    callback(outcome(done))
  end)
  if not started then
    callback({ message = "the program does not start: " .. tostring(why), hint = "See :checkhealth docsync." })
  end
end

return M
