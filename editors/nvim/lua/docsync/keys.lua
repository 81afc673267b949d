-- The default keys. Each is local to a buffer, and is left out if it would hide a mapping of the person's.
local settings = require("docsync.settings")

local api = vim.api
local M = {}

---Each entry is a mode, a key and a command. Not every terminal passes Alt-Enter on, so Normal mode has a second key.
local RUN = { { "i", "<M-CR>", "run" }, { "n", "<M-CR>", "run" }, { "n", "g<CR>", "run" } }
local TURNS = { { "n", "]g", "next" }, { "n", "[g", "previous" } }

---@param command string
---@return string
local function plug(command)
  return "<Plug>(docsync-" .. command .. ")"
end

---@param buf integer
---@param mode string
---@return table[] mappings the global ones first
local function mappings(buf, mode)
  return vim.list_extend(api.nvim_get_keymap(mode), api.nvim_buf_get_keymap(buf, mode))
end

---A key would hide an equal mapping, and make a longer or shorter one wait. Menus such as which-key's map a first
---key with <nowait>, and then offer what follows it.
---@param key string
---@param map table
---@return boolean
local function clashes(key, map)
  local ours, theirs = vim.keycode(key), vim.keycode(map.lhs)
  return vim.startswith(theirs, ours) or vim.startswith(ours, theirs) and map.nowait == 0
end

---@param buf integer
---@param defaults string[][]
local function offer(buf, defaults)
  for _, default in ipairs(settings.is_on("keys") and defaults or {}) do
    local mode, key, command = unpack(default)
    local is_taken = vim.iter(mappings(buf, mode)):any(function(map)
      return clashes(key, map)
    end)
    if not is_taken then
      vim.keymap.set(mode, key, plug(command), { buffer = buf, desc = "docsync: " .. command })
    end
  end
end

---Is for every Markdown buffer, so that the key works before the daemon has said whether it is a conversation.
---@param buf integer
function M.offer_run(buf)
  offer(buf, RUN)
end

---@param buf integer
function M.offer_turns(buf)
  if not vim.b[buf].docsync_turn_keys then
    vim.b[buf].docsync_turn_keys = true
    offer(buf, TURNS)
  end
end

---Returns how the person gives a command: by a key of their own, else by the default one, else by name.
---@param buf integer
---@param command string
---@param mode string
---@return string
function M.describe(buf, command, mode)
  for _, map in ipairs(mappings(buf, mode)) do
    if map.rhs == plug(command) then
      return map.lhs == "<M-CR>" and "Alt-Enter" or (map.lhs:gsub(" ", "<Space>"))
    end
  end
  return ":Docsync " .. command
end

return M
