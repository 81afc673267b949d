-- Makes a fold of each answered turn. The turns are kept as extmarks, so that a fold holds while lines move.
local settings = require("docsync.settings")

local api = vim.api
local M = {}

local TURNS = api.nvim_create_namespace("docsync.turns")
local OPTIONS = {
  foldmethod = "expr",
  foldexpr = "v:lua.require'docsync.folds'.level(v:lnum)",
  foldtext = "v:lua.require'docsync.folds'.text()",
  foldlevel = 99,
}

---Each buffer's titles, by the id of the turn's extmark.
---@type table<integer, string[]>
local titles = {}

---@param line integer from 1
---@return vim.api.keyset.get_extmark_item?
local function turn_at(line)
  return api.nvim_buf_get_extmarks(0, TURNS, { line - 1, -1 }, 0, { limit = 1, details = true })[1]
end

---Is 'foldexpr'.
---@param line integer
---@return string
function M.level(line)
  local turn = turn_at(line)
  if not turn or turn[4].end_row < line - 1 then
    return "0"
  end
  return turn[2] == line - 1 and ">1" or "1"
end

---Is 'foldtext'.
---@return string
function M.text()
  local turn = turn_at(vim.v.foldstart)
  local title = turn and (titles[api.nvim_get_current_buf()] or {})[turn[1]] or ""
  return ("▸ %s (%d lines) "):format(title, vim.v.foldend - vim.v.foldstart + 1)
end

---Sets the options for this buffer in this window only. A window in diff mode has folds of its own.
---@param win integer
local function enable(win)
  if vim.wo[win].foldexpr ~= OPTIONS.foldexpr and not vim.wo[win].diff then
    for name, value in pairs(OPTIONS) do
      api.nvim_set_option_value(name, value, { win = win, scope = "local" })
    end
  end
end

---The buffers whose folds are not those of their turns.
---@type table<integer, boolean?>
local outdated = {}

---Has the levels worked out again, which keeps closed folds closed.
---@param buf integer
local function recompute(buf)
  if api.nvim_get_mode().mode:find("^[iR]") then -- Neovim updates no fold in these modes, nor afterwards
    return
  end
  outdated[buf] = nil
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    if vim.wo[win].foldmethod == "expr" then
      api.nvim_set_option_value("foldmethod", "expr", { win = win, scope = "local" })
    end
  end
end

local group = api.nvim_create_augroup("docsync.folds", {})

api.nvim_create_autocmd("ModeChanged", {
  group = group,
  pattern = "[iR]*:n*",
  callback = function()
    for buf in pairs(outdated) do
      recompute(buf)
    end
  end,
})

api.nvim_create_autocmd("BufWinEnter", {
  group = group,
  callback = function(event)
    if titles[event.buf] then
      enable(api.nvim_get_current_win())
    end
  end,
})

---@param buf integer
---@param turns docsync.Turn[]
---@return boolean
local function are_marked(buf, turns)
  local marks = api.nvim_buf_get_extmarks(buf, TURNS, 0, -1, { details = true })
  for i, turn in ipairs(turns) do
    local mark = marks[i]
    if not mark or mark[2] ~= turn.start or mark[4].end_row ~= turn["end"] - 1 then
      return false
    end
  end
  return #marks == #turns
end

---Gives each turn the blank lines before the next, so that closed folds read as a table of contents.
---@param buf integer
---@param turns docsync.Turn[]
---@return docsync.Turn[]
local function with_gaps(buf, turns)
  local joined = vim.deepcopy(turns)
  for i = 2, #turns do
    local gap = api.nvim_buf_get_lines(buf, turns[i - 1]["end"], turns[i].start, false)
    if not table.concat(gap):find("%S") then
      joined[i - 1]["end"] = turns[i].start
    end
  end
  return joined
end

---@param buf integer
---@param turns docsync.Turn[]
---@param streaming boolean the last turn still grows
function M.draw(buf, turns, streaming)
  if not settings.is_on("folds") then
    return
  end
  turns = with_gaps(buf, turns)
  local is_first = not titles[buf]
  if is_first or not are_marked(buf, turns) then
    outdated[buf] = true
  end
  titles[buf] = {}
  api.nvim_buf_clear_namespace(buf, TURNS, 0, -1)
  for id, turn in ipairs(turns) do
    api.nvim_buf_set_extmark(buf, TURNS, turn.start, 0, { id = id, end_row = turn["end"] - 1, strict = false })
    titles[buf][id] = turn.title
  end
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    enable(win)
  end
  if outdated[buf] and (is_first or not streaming) then -- it takes a call for each line, too slow for each patch
    recompute(buf)
  end
end

---@param buf integer
function M.clear(buf)
  titles[buf], outdated[buf] = nil, nil
  if not api.nvim_buf_is_loaded(buf) then
    return
  end
  api.nvim_buf_clear_namespace(buf, TURNS, 0, -1)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    if vim.wo[win].foldexpr == OPTIONS.foldexpr then
      vim.fn.win_execute(win, "setlocal foldexpr< foldmethod< foldtext< foldlevel<")
    end
  end
end

return M
