--- Shows markdown in the current window.
local M = {}

-- Neovim's own markdown support holds the editor for tens of milliseconds while it loads, and longer on a long
-- review. The plugin's texts use little of the format, so these rules do.
local SYNTAX = [[
  syntax sync minlines=50 maxlines=50
  syntax match CrossagentTitle /^#\{1,6} .*/
  syntax match crossagentQuote /^>.*/ contains=CrossagentMuted,crossagentPlace
  syntax match CrossagentMuted /^>/ contained
  syntax match CrossagentKey /`[^`]\+`/
  syntax match crossagentPlace / \zs[^ :]\+:\d\+\%(-\d\+\)\=/ contained
  highlight default link crossagentPlace CrossagentKey
  syntax region CrossagentLabel matchgroup=Conceal start=/\%(^\|^- \|— \)\@4<=\*\*/ end=/\*\*/ oneline concealends
  syntax region crossagentDiff start=/^\z(`\{3,}\)diff$/ end=/^\z1$/ contains=CrossagentAdded,CrossagentRemoved
  syntax match CrossagentAdded /^+.*/ contained
  syntax match CrossagentRemoved /^-.*/ contained
]]

---@param buf integer
---@param winbar string
function M.show(buf, winbar)
  vim.api.nvim_win_set_buf(0, buf)
  local options = { wrap = true, linebreak = true, breakindent = true, signcolumn = "no", winbar = winbar }
  for _, off in ipairs({ "number", "relativenumber", "list", "foldenable" }) do
    options[off] = false
  end
  for name, value in pairs(options) do
    vim.wo[0][0][name] = value
  end
  vim.cmd("noautocmd setlocal filetype=markdown nospell conceallevel=0 | syntax clear")
  vim.cmd(SYNTAX)
end

return M
