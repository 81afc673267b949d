if vim.g.loaded_docsync then
  return
end
vim.g.loaded_docsync = true

if vim.fn.has("nvim-0.10") == 0 then
  vim.notify("docsync needs Neovim 0.10 or later", vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command("Docsync", function(command)
  require("docsync.commands").execute(command.args)
end, {
  nargs = "*",
  desc = "Hold a conversation in this document",
  complete = function(lead, line)
    return require("docsync.commands").complete(lead, line)
  end,
})

for _, name in ipairs({ "run", "retry", "cancel", "approve", "prompt" }) do
  vim.keymap.set({ "n", "i" }, "<Plug>(docsync-" .. name .. ")", "<Cmd>Docsync " .. name .. "<CR>")
end

---@param buf integer
local function consider(buf)
  local extension = vim.api.nvim_buf_get_name(buf):lower():match("%.(%a+)$")
  if extension == "md" or extension == "markdown" or extension == "mdx" then
    require("docsync.attachment").consider(buf)
  end
end

vim.api.nvim_create_autocmd({ "BufReadPost", "BufWritePost", "BufFilePost" }, {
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
