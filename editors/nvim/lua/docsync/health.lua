local attachment = require("docsync.attachment")
local keys = require("docsync.keys")
local program = require("docsync.program")
local show = require("docsync.show")

local M = {}

local function check_program()
  local path, missing = program.find()
  if not path then
    ---@cast missing -nil
    return vim.health.error(missing.message, missing.hint)
  end
  local ran, done = pcall(function()
    return vim.system({ path, "--version" }):wait(5000)
  end)
  if ran and done.code == 0 then
    vim.health.ok(("%s, at %s"):format(vim.trim(done.stdout), path))
  else
    vim.health.error(path .. " does not run", "Install docsync again.")
  end
end

function M.check()
  vim.health.start("Programs")
  check_program()
  if vim.fn.executable("git") == 1 then
    vim.health.ok("git is on the PATH")
  else
    vim.health.error("git is not on the PATH", "Install git.")
  end

  vim.health.start("Plugin")
  local copies = vim.api.nvim_get_runtime_file("plugin/docsync.lua", true)
  if #copies > 1 then
    vim.health.warn("it is installed more than once:\n" .. table.concat(copies, "\n"), "Remove all but one.")
  end

  vim.health.start("Documents")
  local documents = attachment.all()
  if #documents == 0 then
    vim.health.info("none is attached")
  end
  for _, document in ipairs(documents) do
    local line = document.name .. ": " .. document:summary()
    if not document.role then
      vim.health.warn(line, "Run `docsync serve` in its folder to see why the daemon does not start.")
    elseif document.status.waiting then
      vim.health.warn(document.name, show.describe(document.status.waiting, document.name))
    else
      vim.health.ok(("%s (daemon %d)"):format(line, document.endpoint.pid))
    end
    vim.health.info(("%s runs a turn there; see :help docsync-keys"):format(keys.describe(document.buf, "run", "n")))
  end
end

return M
