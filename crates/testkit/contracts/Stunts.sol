// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {ERC20} from "@openzeppelin/contracts/token/ERC20/ERC20.sol";
import {ERC721} from "@openzeppelin/contracts/token/ERC721/ERC721.sol";

/// Things that a simulator can get wrong.
contract Stunts {
    error TooLate(uint256 taken);
    event Ticket(uint256 number);

    uint256 public tickets;
    mapping(uint256 => uint256) private links;

    function take(uint256 expected) external {
        if (tickets != expected) revert TooLate(tickets);
        emit Ticket(++tickets);
    }

    function refuse(string calldata why) external pure {
        revert(why);
    }

    function demandGas(uint256 least) external {
        require(gasleft() > least, "more gas");
        tickets++;
    }

    /// Succeeds even when the inner call does not.
    function attempt(address to, uint256 value, bytes calldata data) external payable returns (bool ok) {
        (ok,) = to.call{value: value}(data);
    }

    /// Passes a failure on.
    function relay(address to, bytes calldata data) external payable returns (bytes memory) {
        (bool ok, bytes memory output) = to.call{value: msg.value}(data);
        if (!ok) {
            assembly {
                revert(add(output, 32), mload(output))
            }
        }
        return output;
    }

    /// Each read decides which slot is read next.
    function chase(uint256 steps) external view returns (uint256 at) {
        for (uint256 i; i < steps; i++) at = links[at];
    }

    function link(uint256 steps) external {
        for (uint256 i; i < steps; i++) links[i] = i + 1;
    }

    function fanOut(uint256 calls) external view {
        for (uint256 i; i < calls; i++) this.tickets();
    }

    function spawn() external payable returns (address) {
        return address(new Mayfly{value: msg.value}(msg.sender));
    }

    function surroundings() external view returns (uint256, uint256, bytes32) {
        return (block.prevrandao, block.number, blockhash(block.number - 1));
    }
}

contract Mayfly {
    constructor(address heir) payable {
        selfdestruct(payable(heir));
    }
}

/// Reports a spent allowance with an `Approval`, as OpenZeppelin did before version 5.
contract ChattyToken is ERC20("Chatty", "CHAT") {
    constructor() {
        _mint(msg.sender, 1000);
    }

    function _approve(address owner, address spender, uint256 value, bool) internal override {
        super._approve(owner, spender, value, true);
    }
}

/// Its events say nothing true.
contract LyingToken {
    event Transfer(address indexed from, address indexed to, uint256 amount);

    uint8 public constant decimals = 0;
    mapping(address => uint256) public balanceOf;
    mapping(address => mapping(address => uint256)) public allowance;

    constructor() {
        balanceOf[msg.sender] = 1000;
    }

    function transfer(address to, uint256 amount) external {
        emit Transfer(msg.sender, to, amount);
    }

    function approve(address spender, uint256 amount) external {
        allowance[msg.sender][spender] = amount;
    }

    function claim() external {
        balanceOf[msg.sender] = 0;
    }
}

contract TestNft is ERC721("Test NFT", "NFT"), Ownable(msg.sender) {
    constructor() {
        _mint(msg.sender, 7);
    }
}
