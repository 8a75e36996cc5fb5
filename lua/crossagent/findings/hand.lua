--- Runs :PairHand, which sends findings to the driving agent in one message.
local findings = require("crossagent.findings")
local host = require("crossagent.host")
local notice = require("crossagent.ui.notice")

local api = vim.api

local M = {}

---@class crossagent.Handover
---@field cwd string
---@field note string
---@field ids? string[] Without them, all that is open goes.
---@field pane? string The agent that the user has picked.

--- Ask whether to write these files, and write them if so.
---@param files string[]
---@return boolean written
local function offer_to_write(files)
  local subject = #files > 1 and #files .. " of these files have" or vim.fs.basename(files[1]) .. " has"
  local question = ("%s unsaved changes. Write and hand over?"):format(vim.fn.strtrans(subject))
  vim.cmd.redraw()
  if vim.fn.confirm(question, "&Yes\n&No") ~= 1 then
    notice.show("nothing was handed over")
    return false
  end
  return notice.guard(function()
    for _, buf in ipairs(api.nvim_list_bufs()) do
      local name = api.nvim_buf_get_name(buf)
      if vim.bo[buf].modified and vim.list_contains(files, vim.uv.fs_realpath(name) or name) then
        api.nvim_buf_call(buf, function()
          vim.cmd("silent write")
        end)
      end
    end
  end)
end

--- Send findings, once their files are saved and it is clear to which agent.
---@param handover crossagent.Handover
local function send(handover)
  local unsaved = require("crossagent.requests").unsaved_files()
  host.call("hand", vim.tbl_extend("error", handover, { unsaved = unsaved }), function(result)
    if result.unsaved then
      return offer_to_write(result.unsaved) and send(handover)
    elseif not result.agents then
      return notice.show(result.notice)
    end
    vim.ui.select(result.agents, {
      prompt = "Hand over to which agent?",
      format_item = function(agent)
        return agent.label
      end,
    }, function(agent)
      if agent then
        handover.pane = agent.pane
        send(handover)
      end
    end)
  end)
end

--- Hand over all the open findings and comments of this branch.
---@param note string
function M.all(note)
  send({ cwd = require("crossagent.worktree").of(), note = note })
end

--- Hand over the finding at the cursor, or those in a range.
---@param note string
---@param first? integer With `last`, it gives a range whose open findings all go.
---@param last? integer
function M.here(note, first, last)
  local function send_chosen(chosen)
    local ids = {}
    for _, finding in ipairs(chosen) do
      if finding.worktree ~= chosen[1].worktree then
        return notice.error("These findings belong to several worktrees. Hand over one worktree's at a time.")
      end
      table.insert(ids, finding.id)
    end
    send({ cwd = chosen[1].worktree, ids = ids, note = note })
  end
  local here = findings.here(first, last)
  local open = vim.tbl_filter(findings.is_open, here)
  if #here > 0 and #open == 0 then
    notice.error("This finding is no longer open. :PairReopen takes that back.")
  elseif #here == 0 and #findings.all > 0 then
    notice.error("No finding at the cursor. :PairHand! hands over all that are open.")
  elseif first and #open > 0 then
    send_chosen(open)
  else
    findings.choose(open, function(finding)
      send_chosen({ finding })
    end)
  end
end

return M
