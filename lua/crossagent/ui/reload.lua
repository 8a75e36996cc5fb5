--- Reloads buffers whose files have changed. Neovim gets no event when an agent or git edits a file.
local api = vim.api

local M = {}

--- Reload the unmodified buffers of these files, if 'autoread' is set.
---@param files string[]
function M.files(files)
  for _, buf in ipairs(#files > 0 and api.nvim_list_bufs() or {}) do
    local name = vim.uv.fs_realpath(api.nvim_buf_get_name(buf))
    if vim.list_contains(files, name) and vim.o.autoread and not vim.bo[buf].modified then
      vim.cmd("silent! checktime " .. buf)
    end
  end
end

return M
