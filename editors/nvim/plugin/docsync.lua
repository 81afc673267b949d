if vim.g.loaded_docsync then
  return
end
vim.g.loaded_docsync = true

if vim.fn.has("nvim-0.10") == 0 then
  vim.notify("docsync needs Neovim 0.10 or later", vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command("Docsync", function(command)
  require("docsync.commands").execute(command.fargs, { command.line1, command.line2 })
end, {
  nargs = "*",
  range = true,
  desc = "Hold a conversation in this document",
  complete = function(lead, line)
    return require("docsync.commands").complete(lead, line)
  end,
})

local plugs = { run = "run", interrupt = "run --now" }
for _, name in ipairs({ "retry", "cancel", "approve", "prompt", "next", "previous" }) do
  plugs[name] = name
end
for name, command in pairs(plugs) do
  local plug, keys = "<Plug>(docsync-" .. name .. ")", "<Cmd>Docsync " .. command .. "<CR>"
  vim.keymap.set("n", plug, keys)
  vim.keymap.set("i", plug, "<C-g>u" .. keys) -- which closes a completion menu, so that the cursor can move
end
vim.keymap.set({ "n", "x" }, "<Plug>(docsync-ask)", ":Docsync ask<CR>", { silent = true })

---Loads the rest of the plugin only for a file that may be Markdown.
---@param buf integer
local function consider(buf)
  if vim.api.nvim_buf_get_name(buf):lower():find("%.m%a+$") then
    require("docsync.events").consider(buf)
  end
end

vim.api.nvim_create_autocmd({ "BufNewFile", "BufReadPost", "BufWritePost", "BufFilePost" }, {
  group = vim.api.nvim_create_augroup("docsync", {}),
  callback = function(event)
    consider(event.buf)
  end,
})

-- A plugin manager may load this after the first files.
for _, buf in ipairs(vim.api.nvim_list_bufs()) do
  if vim.api.nvim_buf_is_loaded(buf) then
    consider(buf)
  end
end
