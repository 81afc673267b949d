-- Runs the docsync program.
local moment = require("docsync.moment")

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
local function json_outcome(done)
  local ok, result = pcall(vim.json.decode, done.stdout or "", { luanil = { object = true } })
  if ok and type(result) == "table" then
    return result.error, result
  end
  return {
    message = ("the program ended with status %d: %s"):format(done.code, vim.trim(done.stderr or "")),
    hint = "See :checkhealth docsync.",
  }
end

---@param done vim.SystemCompleted
---@return docsync.Error? err
---@return string? text
local function text_outcome(done)
  if done.code == 0 then
    return nil, done.stdout
  end
  local complaint = vim.trim(done.stderr or ""):gsub("^docsync: ", "")
  return { message = complaint }
end

---@param args string[]
---@param outcome fun(done: vim.SystemCompleted): docsync.Error?, any
---@param callback docsync.Callback
---@param cwd? string
local function start(args, outcome, callback, cwd)
  callback = vim.schedule_wrap(callback)
  local path, missing = M.find()
  if not path then
    return callback(missing)
  end
  local started, why = pcall(vim.system, { path, unpack(args) }, { cwd = cwd }, function(done)
    callback(outcome(done))
  end)
  if not started then
    callback({ message = "the program does not start: " .. tostring(why), hint = "See :checkhealth docsync." })
  end
end

---Runs a command with --json.
---@param args string[]
---@param callback docsync.Callback
---@param cwd? string
function M.run(args, callback, cwd)
  start({ "--json", unpack(args) }, json_outcome, callback, cwd)
end

---Is run for a command that needs the result before the next key.
---@param args string[]
---@param cwd? string
---@return docsync.Error? err
---@return any result
function M.fetch(args, cwd)
  return moment.block(function(callback)
    M.run(args, callback, cwd)
  end)
end

---Runs a command for the text that it prints for a person.
---@param args string[]
---@param callback docsync.Callback
function M.text(args, callback)
  start(args, text_outcome, callback)
end

return M
