-- Asks the person to choose, in a split that shows the whole question and holds no stream up.
--
-- The cursor starts on the question and Enter works only on an answer, so a key that was meant for the text chooses nothing.
local show = require("docsync.show")

local api = vim.api
local M = {}

local ANSWERS = api.nvim_create_namespace("docsync.choice")
local ANSWERS_IN_VIEW = 5
local WINDOW = {
  wrap = true,
  smoothscroll = true, -- one line may be longer than the window
  breakindent = false,
  list = false,
  spell = false,
  number = false,
  relativenumber = false,
  signcolumn = "no",
  foldenable = false,
  conceallevel = 0,
  cursorline = true,
  scrolloff = 0,
  statusline = " ",
  winbar = " Tab: next answer   Enter: choose   q: close%=%{line('w$') < line('$') ? 'more below ↓ ' : ''}",
}

local PROSE = { linebreak = true, showbreak = "NONE" }
local VERBATIM = { linebreak = false, showbreak = "↪" } -- each space that shows is in the text, and each line end

---@class docsync.Answer
---@field label string
---@field act fun()

---Returns a function that goes back to the current window, and to typing if the person is typing now.
---@return fun()
local function way_back()
  local win, typing = api.nvim_get_current_win(), api.nvim_get_mode().mode:sub(1, 1) == "i"
  local at_end = vim.fn.col(".") == vim.fn.col("$")
  return function()
    if api.nvim_win_is_valid(win) then
      api.nvim_set_current_win(win)
      if typing then
        vim.cmd.startinsert({ bang = at_end })
      end
    end
  end
end

---@param question string
---@param answers docsync.Answer[]
---@param verbatim? boolean the question has a command or code in it
---@return integer buf the split's; deleting it takes the question back
function M.ask(question, answers, verbatim)
  local lines = show.lines(question)
  table.insert(lines, "")
  local above = #lines
  for _, answer in ipairs(answers) do
    table.insert(lines, "  ▸ " .. answer.label:gsub("%c", " "))
  end
  local go_back = way_back()
  local buf = show.split(lines, "docsync-choice")
  local win = api.nvim_get_current_win()
  for name, value in pairs(vim.tbl_extend("error", WINDOW, verbatim and VERBATIM or PROSE)) do
    api.nvim_set_option_value(name, value, { win = win, scope = "local" })
  end
  api.nvim_win_set_height(win, api.nvim_win_text_height(win, {}).all + 1) -- and the bar
  api.nvim_buf_set_extmark(buf, ANSWERS, above, 0, { end_row = #lines, hl_group = "DocsyncChoice", strict = false })

  local function close()
    api.nvim_buf_delete(buf, { force = true })
    go_back()
  end
  local function step(by)
    local now = vim.fn.line(".") - above
    local next = now < 1 and 1 or (now - 1 + by) % #answers + 1
    api.nvim_win_set_cursor(0, { math.min(#lines, above + next + ANSWERS_IN_VIEW), 0 })
    vim.fn.winline() -- scrolls, so that the later answers show too
    api.nvim_win_set_cursor(0, { above + next, 2 })
  end
  local actions = {
    q = close,
    ["<Esc>"] = close,
    j = "gj",
    k = "gk",
    ["<Tab>"] = function()
      step(1)
    end,
    ["<S-Tab>"] = function()
      step(-1)
    end,
    ["<CR>"] = function()
      local answer = answers[vim.fn.line(".") - above]
      if answer then
        close()
        answer.act()
      end
    end,
  }
  for key, action in pairs(actions) do
    vim.keymap.set("n", key, action, { buffer = buf, nowait = true })
  end
  return buf
end

---Is ask for a long list, with the person's own picker if they have one. Neovim's would hold every stream up.
---@param title string
---@param answers docsync.Answer[]
function M.pick(title, answers)
  local is_built_in = debug.getinfo(vim.ui.select, "S").source:find("vim[/\\.]ui")
  if is_built_in then
    M.ask(title .. " (/ searches)", answers)
    return
  end
  local function label(answer)
    return (answer.label:gsub("%c", " "))
  end
  vim.ui.select(answers, { prompt = title, format_item = label }, function(answer)
    if answer then
      answer.act()
    end
  end)
end

return M
