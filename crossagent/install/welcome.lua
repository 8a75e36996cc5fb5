-- Sourced by the Neovim that `crossagent up` opens, after the user's own config.
local plugin, python, peer =
  vim.env.CROSSAGENT_UP_PLUGIN, vim.env.CROSSAGENT_UP_PYTHON, vim.env.CROSSAGENT_UP_PEER

if vim.fn.exists(":PairDiscuss") == 0 then
  vim.g.crossagent = vim.tbl_extend("keep", vim.g.crossagent or {}, { python = python })
  vim.opt.runtimepath:prepend(plugin)
  vim.cmd.runtime("plugin/crossagent.lua")
end

local with_practice = [=[
# crossagent

On the right is the practice peer. It is
rule-based and no reviewer. Type this first:

  :PairDiscuss kind=plan Delete the old logs

A delete is your call. :PairEscalations shows
both sides; then :PairAccept or :PairReject.

Then add a print() line to a file, save, and:

  :PairDiscuss   has your changes reviewed
  :PairReview    goes to the review; there
                 ]] finds a finding, a applies
                 its fix, and g? lists the keys

More: :help crossagent. To leave: :qa, Ctrl-C.]=]

local with_agent = [[
# crossagent

On the right is %s, read-only.
If it asks something, go there (Ctrl-b o)
and answer. Then type this here:

  :PairDiscuss kind=plan I will add a test

With work of your own, saved:

  :PairDiscuss   has your changes reviewed,
                 or the lines you selected
  :PairReview    goes to the review, where
                 g? lists the keys

No account? :PairStart practice

More: :help crossagent]]

local buf = vim.api.nvim_create_buf(false, true)
local text = (peer or "") == "" and with_practice or with_agent:format(peer)
vim.api.nvim_buf_set_lines(buf, 0, -1, false, vim.split(text, "\n"))
vim.bo[buf].modifiable = false
vim.api.nvim_set_current_buf(buf)
