--- Scrolls windows so that their rows are put to use.
local api = vim.api

local M = {}

--- Scroll a window back as far as its last line stays in view, so that no row is empty while text is hidden.
---@param win integer
---@param spare? integer This many rows may stay empty.
function M.fill(win, spare)
  api.nvim_win_call(win, function()
    local top = vim.fn.line("w0")
    if vim.fn.line("w$") < vim.fn.line("$") then
      return
    end
    local function fits(line)
      local text = api.nvim_win_text_height(win, { start_row = line - 1 })
      return text.all <= vim.fn.winheight(win) - (spare or 0)
    end
    while top > 1 and fits(top - 1) do
      top = vim.fn.foldclosed(top - 1) > 0 and vim.fn.foldclosed(top - 1) or top - 1
    end
    if top < vim.fn.line("w0") then
      vim.fn.winrestview({ topline = top, topfill = vim.fn.diff_filler(top) })
    end
  end)
end

return M
